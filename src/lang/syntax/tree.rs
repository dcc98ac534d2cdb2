//! The syntax tree. Its depth is bounded, and every part knows where it was written.

/// A byte of one of a program's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub source: u32,
    pub offset: u32,
}

impl Span {
    pub fn is_in_library(self) -> bool {
        self.source == 0
    }
}

/// Runs one level of a recursion, on a new stack segment if this one is nearly full.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}

pub struct Expr {
    pub at: Span,
    pub form: Form,
}

pub enum Form {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Name(String),
    /// `_`
    Anonymous,
    Infinity,
    Set(Vec<Expr>),
    /// The length of each dimension, and the items row by row.
    Array(Vec<usize>, Vec<Expr>),
    Comprehension {
        body: Box<Expr>,
        generators: Vec<Generator>,
        is_set: bool,
    },
    Index(Box<Expr>, Vec<Expr>),
    /// `..`, `low..` or `..high`
    OpenRange(Option<Box<Expr>>, Option<Box<Expr>>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Let(Vec<LetItem>, Box<Expr>),
    Call(String, Vec<Expr>),
}

/// `i, j in source where filter`, or `i = source where filter`.
pub struct Generator {
    pub names: Vec<String>,
    pub source: Expr,
    pub assigns: bool,
    pub filter: Option<Expr>,
}

pub enum LetItem {
    Declare(Decl),
    Constrain(Expr),
}

/// What is written for a cell's type or for an index set.
pub enum Sort {
    Bool,
    Int,
    Float,
    Text,
    Annotation,
    /// `any`
    Inferred,
    /// `$T` or `$$E`
    Generic(String),
    Within(Expr),
}

pub struct TypeInst {
    pub at: Span,
    pub is_var: bool,
    pub is_optional: bool,
    pub is_set: bool,
    /// `list of`: an array that starts at index 1.
    pub is_list: bool,
    pub dims: Vec<Sort>,
    pub cell: Sort,
}

pub struct Decl {
    pub at: Span,
    pub name: String,
    pub written: TypeInst,
    pub is_enum: bool,
    pub value: Option<Expr>,
}

pub struct FunctionDecl {
    pub at: Span,
    pub name: String,
    pub parameters: Vec<Decl>,
    pub result: TypeInst,
    pub annotations: Vec<String>,
    pub body: Option<Expr>,
    /// Every name in the body, and `_` if it makes a variable of its own.
    pub mentions: Vec<String>,
}

pub enum Item {
    Include(Span, String),
    /// With every name in it.
    Declare(Decl, Vec<String>),
    Assign(Span, String, Expr),
    Constraint(Span, Option<String>, Expr),
    Solve(Span, Option<(crate::ir::Sense, Expr)>),
    Function(FunctionDecl),
    /// An output item, or a declaration that only output and search can use.
    Ignored(Span, Option<String>),
}

impl Decl {
    pub fn may_be_var(&self) -> bool {
        self.written.is_var || matches!(self.written.cell, Sort::Inferred)
    }
}

impl Item {
    pub fn at(&self) -> Span {
        match self {
            Self::Include(at, _)
            | Self::Assign(at, ..)
            | Self::Constraint(at, ..)
            | Self::Solve(at, _)
            | Self::Ignored(at, _) => *at,
            Self::Declare(declaration, _) => declaration.at,
            Self::Function(function) => function.at,
        }
    }
}
