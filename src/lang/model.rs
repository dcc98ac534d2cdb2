//! A checked model, and the questions that can be asked of it.

use std::sync::Arc;

use itertools::Itertools;

use super::check::{Checked, Include, Role, check_expression, library, load};
use super::claim::ObjectiveClaim;
use super::lower::{Binding, Frame, Inputs, Known, Lowered, Machine, Value};
use super::program::{Constraint, Global, Goals, Kind, Meaning, Native, Program, Term, Unit};
use super::syntax::parse_expression;
use super::types::{Scalar, Type};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Check, Domain, Field, Graph, Node, Sense, Shape};
use crate::source::Source;

#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    Bool,
    Int,
    /// Only of a computed parameter.
    Float,
    Enum(String),
}

/// An input, a computed parameter or a top-level variable.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub base: Base,
    pub is_set: bool,
    /// 0 when it is not an array.
    pub rank: usize,
    /// Declared `list of`, so its indices start at 1.
    pub is_list: bool,
    /// An input `enum E;`: a scalar whose value is its size.
    pub is_enum: bool,
    /// A variable without a definition.
    pub is_answer: bool,
    /// The inputs that its index sets and domain depend on, through definitions too.
    pub needs: Vec<usize>,
    /// Such as `model.mzn:3`.
    pub place: String,
}

/// A precondition that is stated outside MiniZinc.
pub trait Requirement: Send + Sync {
    /// How an instance breaks it, in words.
    fn violation(&self, model: &Model, known: &Known) -> Result<Option<String>>;

    /// The same for a whole shape.
    fn lower(&self, model: &Model, inputs: &[Binding], graph: &mut Graph)
    -> Result<Lowered<Check>>;
}

pub struct Model {
    pub(super) program: Program,
    goals: Goals,
    claim: Option<ObjectiveClaim>,
    requirements: Vec<Arc<dyn Requirement>>,
    inputs: Vec<Declaration>,
    variables: Vec<Declaration>,
    parameters: Vec<Declaration>,
    pub(super) input_ids: Vec<usize>,
    parameter_ids: Vec<usize>,
    pub(super) variable_ids: Vec<usize>,
}

/// A checked parameter expression in a model's scope.
pub struct Expression {
    program: Program,
    unit: Unit,
    needs: Vec<usize>,
}

impl Expression {
    pub fn needs(&self) -> &[usize] {
        &self.needs
    }
}

fn add_expression(
    program: &mut Program,
    role: Role,
    text: Source,
    wanted: &str,
    is_right: impl Fn(&Type) -> bool,
) -> Result<Checked> {
    let (text, id) = program.add_source(text);
    check_expression(
        program,
        role,
        &parse_expression(&text, id)?,
        wanted,
        is_right,
    )
}

fn declaration(program: &Program, global: &Global) -> Result<Declaration> {
    let (binder, is_enum) = (&global.binder, global.members.is_some());
    let ty = &binder.ty;
    let leaves_layout_open =
        binder.dims.iter().any(Option::is_none) || (ty.is_set && binder.domain.is_none());
    let needs = program.needs(if leaves_layout_open {
        &global.uses
    } else {
        &global.header_uses
    });
    if let Some(input) = global.input {
        let cycle = needs.contains(&input).then_some("itself");
        if let Some(culprit) = program.variable_behind(&global.uses).or(cycle) {
            let message = format!(
                "the index sets and domain of the input `{}` cannot depend on {culprit}",
                binder.name
            );
            return Err(program.error(binder.at, message));
        }
    }
    Ok(Declaration {
        name: binder.name.clone(),
        base: match ty.scalar {
            Scalar::Bool => Base::Bool,
            Scalar::Float => Base::Float,
            Scalar::Enum(id) if !is_enum => Base::Enum(program.globals[id].binder.name.clone()),
            _ => Base::Int,
        },
        is_set: ty.is_set && !is_enum,
        rank: ty.dims.len(),
        is_list: binder.is_list,
        is_enum,
        is_answer: global.is_free(),
        needs,
        place: program.place(binder.at),
    })
}

impl Model {
    /// `include` finds the user's files; the library's need none. `tie_break` is an array, and
    /// each of `assumptions` a Boolean on inputs that becomes a precondition.
    pub fn parse(
        main: Source,
        include: &mut Include,
        tie_break: Option<Source>,
        assumptions: Vec<Source>,
    ) -> Result<Self> {
        let mut program = library();
        let mut goals = load(&mut program, Role::Model, main, include)?;
        if let Some(text) = tie_break {
            let is_list = |ty: &Type| !ty.is_set && ty.scalar.is_integer();
            goals.tie_break = Some(
                add_expression(
                    &mut program,
                    Role::Model,
                    text,
                    "an array of integers",
                    is_list,
                )?
                .unit,
            );
        }
        for text in assumptions {
            let label = format!("the assumption `{}`", text.text.trim());
            let is_fixed_bool = |ty: &Type| ty.is_bool() && !ty.is_var;
            let unit = add_expression(
                &mut program,
                Role::Instance,
                text,
                "a Boolean on inputs",
                is_fixed_bool,
            )?
            .unit;
            goals.assumptions.push(Constraint { label, unit });
        }
        let input_ids = program
            .globals
            .iter()
            .positions(|global| global.input.is_some())
            .collect_vec();
        let variable_ids = program
            .globals
            .iter()
            .positions(|global| global.binder.ty.is_var)
            .collect_vec();
        let is_computed = |global: &Global| {
            let ty = &global.binder.ty;
            global.value.is_some()
                && global.members.is_none()
                && !ty.is_var
                && ty.scalar != Scalar::Text
        };
        let parameter_ids = program
            .globals
            .iter()
            .positions(|global| is_computed(global))
            .collect_vec();
        let declarations = |ids: &[usize]| {
            ids.iter()
                .map(|&id| declaration(&program, &program.globals[id]))
                .try_collect()
        };
        let (inputs, variables) = (declarations(&input_ids)?, declarations(&variable_ids)?);
        Ok(Self {
            parameters: declarations(&parameter_ids)?,
            parameter_ids,
            program,
            goals,
            claim: None,
            requirements: Vec::new(),
            inputs,
            variables,
            input_ids,
            variable_ids,
        })
    }

    pub fn require(&mut self, requirement: Arc<dyn Requirement>) {
        self.requirements.push(requirement);
    }

    /// From now on a valid answer is right if it meets this claim, whether or not it is best.
    pub fn set_claim(&mut self, source: Source) -> Result<()> {
        if self.sense().is_none() {
            return Err(Error::input(format!(
                "{}: a claim is about the objective, and the model has none",
                source.name
            )));
        }
        self.claim = Some(ObjectiveClaim::parse(&self.program, source)?);
        Ok(())
    }

    /// What replaces optimality and the tie-break, if anything does.
    pub fn claim(&self) -> Option<&ObjectiveClaim> {
        self.claim.as_ref()
    }

    pub fn inputs(&self) -> &[Declaration] {
        &self.inputs
    }

    /// In the order of `Shape::outputs`.
    pub fn variables(&self) -> &[Declaration] {
        &self.variables
    }

    /// The parameters that the model computes, but for strings and enums.
    pub fn parameters(&self) -> &[Declaration] {
        &self.parameters
    }

    /// The value of one of those that is not a float. The inputs that it uses must be known.
    pub fn parameter(&self, parameter: usize, known: &Known, budget: Budget) -> Result<Field> {
        Machine::new(&self.program, Inputs::Known(known))
            .on_budget(budget)
            .parameter(self.parameter_ids[parameter])
    }

    /// The value of a computed number, or the items of an array of them, row by row.
    pub fn floats(&self, name: &str, known: &Known, budget: Budget) -> Result<Vec<f64>> {
        let parameter = self
            .parameters
            .iter()
            .position(|declared| declared.name == name);
        let parameter = parameter
            .ok_or_else(|| Error::input(format!("the model computes no parameter `{name}`")))?;
        Machine::new(&self.program, Inputs::Known(known))
            .on_budget(budget)
            .floats(self.parameter_ids[parameter])
    }

    /// Whether only output and search can use this name, so that a value for it is passed over.
    pub fn ignores(&self, name: &str) -> bool {
        self.program.ignored.contains(name)
    }

    pub fn sense(&self) -> Option<Sense> {
        self.goals.objective.as_ref().map(|objective| objective.0)
    }

    /// Without any, there is nothing for a candidate to claim.
    pub fn has_answers(&self) -> bool {
        self.sense().is_some() || self.variables.iter().any(|one| one.is_answer)
    }

    pub fn has_tie_break(&self) -> bool {
        self.goals.tie_break.is_some()
    }

    /// The input's `needs` must be known.
    pub fn input_frame(&self, input: usize, known: &Known) -> Result<Frame> {
        Machine::new(&self.program, Inputs::Known(known)).frame(self.input_ids[input])
    }

    pub fn variable_frame(&self, variable: usize, known: &Known) -> Result<Frame> {
        Machine::new(&self.program, Inputs::Known(known)).frame(self.variable_ids[variable])
    }

    /// If this dimension is `K..name` for a scalar input: that input, and what to add to the
    /// dimension's length to get its value.
    pub fn size_input(&self, input: usize, dim: usize) -> Option<(usize, i64)> {
        let set = self.program.globals[self.input_ids[input]]
            .binder
            .dims
            .get(dim)?;
        match &self.unalias(set.as_ref()?).kind {
            Kind::Global(id) => {
                let global = &self.program.globals[*id];
                Some((global.members.as_ref().and(global.input)?, 0))
            }
            Kind::Native(Native::Range, ends) => {
                let (name, shift) = match &self.unalias(&ends[1]).kind {
                    Kind::Native(Native::Add, parts) => (&parts[0], self.literal(&parts[1])?),
                    Kind::Native(Native::Subtract, parts) => (&parts[0], -self.literal(&parts[1])?),
                    _ => (&ends[1], 0),
                };
                let Kind::Global(id) = self.unalias(name).kind else {
                    return None;
                };
                let to_value = self.literal(&ends[0])?.checked_sub(1)?.checked_sub(shift)?;
                Some((self.program.globals[id].input?, to_value))
            }
            _ => None,
        }
    }

    /// What a name stands for, through any number of definitions.
    fn unalias<'a>(&'a self, term: &'a Term) -> &'a Term {
        let definition = |term: &&'a Term| match term.kind {
            Kind::Global(id) => self.program.globals[id].value.as_ref(),
            _ => None,
        };
        std::iter::successors(Some(term), definition)
            .take(self.program.globals.len() + 1)
            .last()
            .unwrap_or(term)
    }

    fn literal(&self, term: &Term) -> Option<i64> {
        match self.unalias(term).kind {
            Kind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// Names are made up (`E1`, `E2`) when nobody gave them.
    pub fn enum_names(&self, name: &str, known: &Known) -> Result<Vec<String>> {
        match self.program.names.get(name) {
            Some(&Meaning::Global(id)) if self.program.globals[id].members.is_some() => {
                Machine::new(&self.program, Inputs::Known(known)).enum_names(id)
            }
            _ => Err(Error::input(format!("the model has no enum `{name}`"))),
        }
    }

    /// An integer or a set of integers, such as `1..n`, `4` or `{1, 5}`.
    pub fn expression(&self, text: Source) -> Result<Expression> {
        let mut program = self.program.clone();
        let is_right = |ty: &Type| !ty.is_var && ty.dims.is_empty() && ty.scalar.is_integer();
        let Checked { unit, uses, .. } = add_expression(
            &mut program,
            Role::Instance,
            text,
            "an integer or a set of integers",
            is_right,
        )?;
        Ok(Expression {
            needs: program.needs(&uses),
            program,
            unit,
        })
    }

    pub fn evaluate_set(&self, expression: &Expression, known: &Known) -> Result<Domain> {
        let Expression { program, unit, .. } = expression;
        let set = match Machine::new(program, Inputs::Known(known)).constant(unit)? {
            Value::Num(num) => num.fixed().map(Domain::single),
            Value::Set(set) => set.fixed(),
            _ => None,
        };
        set.ok_or_else(|| program.error(unit.term.at, "expected an integer or a set of integers"))
    }

    /// The first violated assert or assumption, in words. Domains and index sets are not checked.
    pub fn violated_precondition(
        &self,
        instance: &[Field],
        budget: Budget,
    ) -> Result<Option<String>> {
        for requirement in &self.requirements {
            let known = instance.iter().map(Some).collect_vec();
            if let Some(violation) = requirement.violation(self, &known)? {
                return Ok(Some(violation));
            }
        }
        Machine::new(&self.program, Inputs::Instance(instance))
            .on_budget(budget)
            .violated_precondition(&self.goals)
    }

    /// Whether a quick look shows that some assert or assumption fails, whatever the other inputs are.
    pub fn refutes(&self, known: &Known) -> bool {
        let briefly = Budget::UNLIMITED.within(std::time::Duration::from_millis(20));
        let mut machine = Machine::new(&self.program, Inputs::Known(known)).on_budget(briefly);
        matches!(machine.violated_precondition(&self.goals), Ok(Some(_)))
    }

    /// Adds the requirements to the preconditions of the shape that `lower` gives.
    fn with_requirements(
        &self,
        inputs: &[Binding],
        lower: impl FnOnce() -> Result<Lowered<Shape>>,
    ) -> Result<Lowered<Shape>> {
        let mut open = Vec::new();
        for requirement in &self.requirements {
            match requirement.lower(self, inputs, &mut Graph::default())? {
                Lowered::NeedsBound(inputs) => return Ok(Lowered::NeedsBound(inputs)),
                Lowered::Done(check) if check.holds == Node::FALSE => {
                    return Ok(Lowered::Done(Shape {
                        preconditions: vec![check.clone()],
                        constraints: vec![check],
                        ..Shape::default()
                    }));
                }
                Lowered::Done(check) => {
                    open.extend((check.holds != Node::TRUE).then_some(requirement))
                }
            }
        }
        let mut lowered = lower()?;
        for requirement in open {
            if let Lowered::Done(shape) = &mut lowered
                && let Lowered::Done(check) = requirement.lower(self, inputs, &mut shape.graph)?
            {
                shape.preconditions.push(check);
            }
        }
        Ok(lowered)
    }

    /// The same arguments give the same graph. With every input bound it never asks for more.
    ///
    /// When a precondition is false for the whole shape, the shape may have no outputs.
    pub fn lower(&self, inputs: &[Binding], budget: Budget) -> Result<Lowered<Shape>> {
        self.with_requirements(inputs, || {
            Machine::new(&self.program, Inputs::Bindings(inputs))
                .on_budget(budget)
                .lower(&self.goals)
        })
    }

    /// Fills only the graph and the preconditions.
    pub fn lower_preconditions(
        &self,
        inputs: &[Binding],
        budget: Budget,
    ) -> Result<Lowered<Shape>> {
        self.with_requirements(inputs, || {
            Machine::new(&self.program, Inputs::Bindings(inputs))
                .on_budget(budget)
                .lower_preconditions(&self.goals)
        })
    }
}
