//! Cases as a function's arguments: in JSON for a worker, and in Python for a person.

use std::sync::Arc;

use itertools::Itertools;

use super::pool::Function;
use crate::error::Result;
use crate::lang::Model;
use crate::python::{Form, Layout, Syntax};
use crate::space::{Block, Case};

pub struct Arguments<'a> {
    model: &'a Model,
    /// The places of the inputs that the function takes.
    taken: Vec<usize>,
    /// The inputs that the layout depends on. `None` where the model has no answers.
    needs: Option<Vec<usize>>,
    /// The block that the forms are for, and the needed cells that the layout is for.
    block: Option<Arc<Block>>,
    forms: Vec<Form>,
    needed: Vec<i64>,
    layout: String,
}

impl<'a> Arguments<'a> {
    pub fn new(model: &'a Model, function: &Function) -> Self {
        let place = |name: &String| model.inputs().iter().position(|input| input.name == *name);
        let variables = model.variables();
        let needs = variables.iter().flat_map(|one| one.needs.iter().copied());
        Self {
            taken: (function.signature.parameters.iter().filter_map(place)).collect(),
            needs: model.has_answers().then(|| needs.unique().collect()),
            block: None,
            forms: Vec::new(),
            needed: Vec::new(),
            layout: String::new(),
            model,
        }
    }

    /// A line for each case, after a line with its layout wherever that changes.
    pub fn lines(&mut self, cases: &[Case]) -> Result<String> {
        let (mut lines, mut sent) = (String::new(), String::new());
        for &case in cases {
            self.prepare(case)?;
            if self.layout != sent {
                lines += &self.layout;
                sent.clone_from(&self.layout);
            }
            lines.push('[');
            for (place, (&input, form)) in self.taken.iter().zip(&self.forms).enumerate() {
                lines += if place > 0 { "," } else { "" };
                form.write(cells_of(case, input), Syntax::Json, &mut lines);
            }
            lines += "]\n";
        }
        Ok(lines)
    }

    /// Such as `lpt(length=[2, 3], machines=2)`.
    pub fn call(&mut self, function: &Function, case: Case) -> Result<String> {
        self.prepare(case)?;
        let signature = &function.signature;
        let argument = |(place, (&input, form)): (usize, (&usize, &Form))| {
            let mut text = match place < signature.positional_only {
                true => String::new(),
                false => format!("{}=", form.name),
            };
            form.write(cells_of(case, input), Syntax::Python, &mut text);
            text
        };
        let arguments = self.taken.iter().zip(&self.forms).enumerate();
        let arguments = arguments.map(argument).join(", ");
        Ok(match function.name.rsplit_once('.') {
            Some((class, name)) if signature.is_method => format!("{class}().{name}({arguments})"),
            _ => format!("{}({arguments})", function.name),
        })
    }

    fn prepare(&mut self, case: Case) -> Result<()> {
        let needs = self.needs.iter().flatten();
        let needed = needs.flat_map(|&input| cells_of(case, input));
        let is_same_block = (self.block.as_ref()).is_some_and(|own| Arc::ptr_eq(own, case.block));
        if is_same_block && needed.clone().eq(&self.needed) {
            return Ok(());
        }
        let fields = case.fields();
        let form = |&input: &usize| Form::of_input(self.model, input, &fields);
        let forms = self.taken.iter().map(form).try_collect()?;
        if self.needs.is_some() {
            let layout = serde_json::to_string(&Layout::of(self.model, &fields)?);
            self.layout = layout.expect("a layout is plain data") + "\n";
        }
        (self.needed, self.forms) = (needed.copied().collect(), forms);
        self.block = Some(case.block.clone());
        Ok(())
    }
}

fn cells_of<'c>(case: Case<'c>, input: usize) -> &'c [i64] {
    &case.cells[case.block.inputs[input].cells.clone()]
}
