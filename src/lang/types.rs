//! Static types, and which may stand for which.

/// The type of one cell, of a set's members or of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int,
    /// The enum that this global declares.
    Enum(usize),
    /// An integer of whichever enum is wanted, such as a `$$E` seen from inside its function.
    SomeEnum,
    Float,
    Text,
    /// Of the items of an empty collection.
    Nothing,
    /// `$$E` in a signature, numbered.
    EnumVariable(usize),
    /// `$T` in a signature of the library; it stands for sets too.
    Variable,
    /// `$X` as the only index in a signature of the library: any number of dimensions.
    AnyRank,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub is_var: bool,
    pub is_set: bool,
    /// A list whose length depends on variables.
    pub is_optional: bool,
    pub dims: Vec<Scalar>,
}

impl Scalar {
    pub fn is_integer(self) -> bool {
        self.fits(Self::Int)
    }

    pub fn fits(self, wanted: Self) -> bool {
        use Scalar::{Bool, Enum, Float, Int, Nothing, SomeEnum};
        self == wanted
            || matches!(
                (self, wanted),
                (Nothing, _)
                    | (SomeEnum, Enum(_))
                    | (Bool | Int | Enum(_) | SomeEnum, Int | SomeEnum | Float)
            )
    }

    /// The narrowest type that both fit. Two different enums have none.
    pub fn join(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Enum(a), Self::Enum(b)) if a != b => None,
            (Self::SomeEnum, Self::Int | Self::Enum(_)) => Some(other),
            (Self::Int | Self::Enum(_), Self::SomeEnum) => Some(self),
            _ if self.fits(other) => Some(other),
            _ if other.fits(self) => Some(self),
            _ => (self.is_integer() && other.is_integer()).then_some(Self::Int),
        }
    }

    /// A Boolean that is used as a number is an integer.
    pub fn as_number(self) -> Self {
        if self == Self::Bool { Self::Int } else { self }
    }
}

impl Type {
    pub fn par(scalar: Scalar) -> Self {
        Self {
            scalar,
            is_var: false,
            is_set: false,
            is_optional: false,
            dims: Vec::new(),
        }
    }

    pub fn var(scalar: Scalar) -> Self {
        Self {
            is_var: true,
            ..Self::par(scalar)
        }
    }

    pub fn is_scalar(&self) -> bool {
        !self.is_set && self.dims.is_empty()
    }

    pub fn is_single_set(&self) -> bool {
        self.is_set && self.dims.is_empty()
    }

    pub fn is_bool(&self) -> bool {
        self.is_scalar() && self.scalar == Scalar::Bool
    }

    /// `[]`, whose items may be taken for sets as well as for scalars.
    fn is_empty_array(&self) -> bool {
        self.scalar == Scalar::Nothing && !self.is_set
    }

    pub fn cell(&self) -> Self {
        Self {
            dims: Vec::new(),
            is_optional: false,
            ..*self
        }
    }

    /// Whether a value of this type may be given where `wanted` is declared.
    pub fn fits(&self, wanted: &Self) -> bool {
        Generics::default().bind(self, wanted)
    }

    pub fn join(&self, other: &Self) -> Option<Self> {
        let alike = self.is_set == other.is_set || self.is_empty_array() || other.is_empty_array();
        let index = |(a, b): (&Scalar, &Scalar)| if a == b { *a } else { Scalar::SomeEnum };
        (alike && self.dims.len() == other.dims.len()).then_some(Self {
            scalar: self.scalar.join(other.scalar)?,
            is_var: self.is_var || other.is_var,
            is_set: self.is_set || other.is_set,
            is_optional: false,
            dims: self.dims.iter().zip(&other.dims).map(index).collect(),
        })
    }

    /// A parameter's type as its function's body sees it.
    pub fn seen_inside(&self) -> Self {
        let inside = |scalar| match scalar {
            Scalar::EnumVariable(_) => Scalar::SomeEnum,
            other => other,
        };
        Self {
            scalar: inside(self.scalar),
            dims: self.dims.iter().copied().map(inside).collect(),
            ..*self
        }
    }
}

/// What the generic types of a signature stand for in one call.
#[derive(Default)]
pub struct Generics {
    enums: Vec<Scalar>,
    cell: Option<Type>,
    dims: Vec<Scalar>,
}

impl Generics {
    /// Whether `given` may be passed for `wanted`, along with the arguments bound before.
    pub fn bind(&mut self, given: &Type, wanted: &Type) -> bool {
        if (given.is_var && !wanted.is_var) || (given.is_optional && !wanted.is_optional) {
            return false;
        }
        if wanted.dims == [Scalar::AnyRank] && !given.dims.is_empty() {
            self.dims.clone_from(&given.dims);
        } else if given.dims.len() != wanted.dims.len() {
            return false;
        }
        for (&index, &wanted) in given.dims.iter().zip(&wanted.dims) {
            if let Scalar::EnumVariable(number) = wanted {
                self.bind_enum(number, index);
            }
        }
        if wanted.scalar == Scalar::Variable {
            let known = self.cell.as_ref();
            self.cell = known.map_or(Some(given.cell()), |known| known.join(&given.cell()));
            return self.cell.is_some();
        }
        (given.is_set == wanted.is_set || given.is_empty_array())
            && match wanted.scalar {
                Scalar::EnumVariable(number) => {
                    given.scalar.is_integer() && self.bind_enum(number, given.scalar.as_number())
                }
                scalar => given.scalar.fits(scalar),
            }
    }

    fn bind_enum(&mut self, number: usize, given: Scalar) -> bool {
        self.enums
            .resize(self.enums.len().max(number + 1), Scalar::Nothing);
        let joined = self.enums[number].join(given);
        self.enums[number] = joined.unwrap_or(Scalar::Int);
        joined.is_some()
    }

    pub fn substitute(&self, generic: &Type) -> Type {
        let known = |scalar| match scalar {
            Scalar::EnumVariable(number) => match self.enums.get(number) {
                None | Some(Scalar::Nothing | Scalar::AnyRank) => Scalar::SomeEnum,
                Some(&scalar) => scalar,
            },
            other => other,
        };
        let cell = self
            .cell
            .as_ref()
            .filter(|_| generic.scalar == Scalar::Variable);
        Type {
            scalar: cell.map_or(known(generic.scalar), |cell| cell.scalar),
            is_set: cell.map_or(generic.is_set, |cell| cell.is_set),
            dims: match generic.dims[..] {
                [Scalar::AnyRank] => self.dims.clone(),
                _ => generic.dims.iter().copied().map(known).collect(),
            },
            ..*generic
        }
    }
}
