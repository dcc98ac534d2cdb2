//! Gathers a file and its includes, and adds their declarations to a program.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Checker, Lazy, NewFunction, Role, check_expression};
use crate::error::Result;
use crate::ir::Sense;
use crate::lang::program::{Constraint, Goals, Meaning, Program};
use crate::lang::syntax::{Decl, Expr, Form, FunctionDecl, Item, Sort, Span, parse_items};
use crate::lang::types::Type;
use crate::source::Source;

/// Finds the file that an `include` names, given the including source's name and the path.
pub type Include<'a> = dyn FnMut(&str, &str) -> Result<Option<Source>> + 'a;

/// The operators, the built-in functions and the global constraints.
pub fn library() -> Program {
    static LIBRARY: LazyLock<Program> = LazyLock::new(|| {
        let text = [
            include_str!("../builtins.mzn"),
            include_str!("../globals.mzn"),
        ]
        .concat();
        let mut program = Program::default();
        load(
            &mut program,
            Role::Model,
            Source::new("library", text),
            &mut |_, _| Ok(None),
        )
        .unwrap_or_else(|error| unreachable!("the library is checked by every test: {error}"));
        program
    });
    LIBRARY.clone()
}

#[derive(Default)]
struct Items {
    declarations: Vec<Decl>,
    functions: Vec<FunctionDecl>,
    constraints: Vec<(Span, Option<String>, Expr)>,
    solve: Option<(Span, Option<(Sense, Expr)>)>,
    assignments: Vec<(Span, String, Expr)>,
    ignored: FxHashSet<String>,
    /// The names in each declaration of a string.
    mentions: FxHashMap<String, Vec<String>>,
}

pub fn load(
    program: &mut Program,
    role: Role,
    main: Source,
    include: &mut Include,
) -> Result<Goals> {
    let mut items = gather(program, main, include)?;
    if role == Role::Rule {
        let constraint = items.constraints.first().map(|item| (item.0, "constraint"));
        if let Some((at, item)) = constraint.or(items.solve.as_ref().map(|item| (item.0, "solve")))
        {
            let message = format!("a rule has no {item} items: it must answer every instance");
            return Err(program.error(at, message));
        }
    }
    assign(program, &mut items)?;
    if role == Role::Model {
        set_aside(&mut items);
    }
    program.ignored.extend(items.ignored.iter().cloned());
    name_all(program, &items)?;
    declare_all(program, role, &items)?;

    let mut goals = Goals::default();
    for (at, name, expr) in &items.constraints {
        let name = name
            .as_ref()
            .map_or(String::new(), |name| format!(" \"{name}\""));
        goals.constraints.push(Constraint {
            label: format!("constraint{name} ({})", program.place(*at)),
            unit: check_expression(program, role, expr, "a Boolean", Type::is_bool)?.unit,
        });
    }
    if let Some((_, Some((sense, expr)))) = &items.solve {
        let is_integer = |ty: &Type| ty.is_scalar() && ty.scalar.is_integer();
        let objective = check_expression(program, role, expr, "an integer", is_integer)?;
        goals.objective = Some((*sense, objective.unit));
    }
    Ok(goals)
}

/// Adds parameters, so that later expressions can name them.
pub fn declare_constants(program: &mut Program, declarations: Vec<Decl>) -> Result<()> {
    let items = Items {
        declarations,
        ..Items::default()
    };
    name_all(program, &items)?;
    declare_all(program, Role::Model, &items)
}

/// The items in reading order, each file's where it is first included.
fn gather(program: &mut Program, main: Source, include: &mut Include) -> Result<Items> {
    let mut seen = FxHashSet::from_iter([main.name.clone()]);
    let (main, id) = program.add_source(main);
    let mut pending = parse_items(&main, id)?;
    pending.reverse();
    let mut items = Items::default();
    while let Some(item) = pending.pop() {
        match item {
            Item::Include(at, file) => {
                // As in MiniZinc, a file of the user's hides one of the library's.
                let found = include(&program.sources[at.source as usize].name, &file);
                match found.map_err(|error| program.error(at, error))? {
                    Some(source) if seen.insert(source.name.clone()) => {
                        let (source, id) = program.add_source(source);
                        pending.extend(parse_items(&source, id)?.into_iter().rev());
                    }
                    None if !is_library_file(program, &file) => {
                        let message = format!(
                            "\"{file}\" is neither a file here nor a supported part of MiniZinc's library"
                        );
                        return Err(program.error(at, message));
                    }
                    _ => {}
                }
            }
            Item::Declare(declaration, mentions) => {
                if matches!(declaration.written.cell, Sort::Text) {
                    items.mentions.insert(declaration.name.clone(), mentions);
                }
                items.declarations.push(declaration);
            }
            Item::Assign(at, name, value) => items.assignments.push((at, name, value)),
            Item::Constraint(at, name, expr) => items.constraints.push((at, name, expr)),
            Item::Solve(at, goal) => {
                if items.solve.replace((at, goal)).is_some() {
                    return Err(program.error(at, "a model has only one solve item"));
                }
            }
            Item::Function(function) => items.functions.push(function),
            Item::Ignored(_, name) => items.ignored.extend(name),
        }
    }
    Ok(items)
}

fn is_library_file(program: &Program, file: &str) -> bool {
    file.strip_suffix(".mzn").is_some_and(|stem| {
        let stem = stem.strip_suffix("_fn").unwrap_or(stem);
        ["globals", "stdlib", "gecode", "chuffed"].contains(&stem)
            || program.overloads.contains_key(stem)
    })
}

/// Moves each `name = value;` into its declaration.
fn assign(program: &Program, items: &mut Items) -> Result<()> {
    let names = items
        .declarations
        .iter()
        .map(|declaration| declaration.name.clone());
    let positions: FxHashMap<String, usize> = names.zip(0..).collect();
    for (at, name, value) in items.assignments.drain(..) {
        let problem = match positions.get(&name) {
            Some(&position) => match items.declarations[position].value.replace(value) {
                None => continue,
                Some(_) => "already has a value",
            },
            None if items.ignored.contains(&name) => continue,
            None if program.names.contains_key(&name) => {
                "belongs to the model and cannot be assigned here"
            }
            None => "is assigned but not declared",
        };
        return Err(program.error(at, format!("`{name}` {problem}")));
    }
    Ok(())
}

/// Leaves to the output the inputs that are strings or floats, and the strings made from those.
fn set_aside(items: &mut Items) {
    let mut count = usize::MAX;
    while std::mem::replace(&mut count, items.declarations.len()) > items.declarations.len() {
        items.declarations.retain(
            |Decl {
                 name,
                 written,
                 value,
                 ..
             }| {
                let mut mentions = items.mentions.get(name).into_iter().flatten();
                let is_for_output = matches!(written.cell, Sort::Text | Sort::Float)
                    && !written.is_var
                    && (value.is_none() || mentions.any(|used| items.ignored.contains(used)));
                items.ignored.extend(is_for_output.then(|| name.clone()));
                !is_for_output
            },
        );
    }
}

fn name_all(program: &mut Program, items: &Items) -> Result<()> {
    for (id, declaration) in (program.globals.len()..).zip(&items.declarations) {
        let mut names = vec![(declaration.at, &declaration.name, Meaning::Global(id))];
        if let (true, Some(Form::Set(members))) = (
            declaration.is_enum,
            declaration.value.as_ref().map(|value| &value.form),
        ) {
            for (number, member) in (1..).zip(members) {
                let Form::Name(name) = &member.form else {
                    return Err(program.error(member.at, "an enum's member must be a name"));
                };
                names.push((member.at, name, Meaning::Member(id, number)));
            }
        }
        for (at, name, meaning) in names {
            // A rule cannot see the model's variables, so their names are free.
            let is_hidden = |id: usize| {
                program
                    .globals
                    .get(id)
                    .is_some_and(|old| old.binder.ty.is_var)
            };
            match program.names.insert(name.clone(), meaning) {
                None => {}
                Some(Meaning::Global(old)) if is_hidden(old) => {}
                Some(_) => return Err(program.error(at, format!("`{name}` is already declared"))),
            }
        }
    }
    for (id, function) in (program.functions.len()..).zip(&items.functions) {
        program
            .overloads
            .entry(function.name.clone())
            .or_default()
            .push(id);
    }
    Ok(())
}

fn declare_all(program: &mut Program, role: Role, items: &Items) -> Result<()> {
    let old_functions = |name: &str| {
        let ids = program.overloads.get(name).into_iter().flatten();
        ids.filter_map(|&id| {
            program
                .functions
                .get(id)
                .map(|function| &function.signature)
        })
    };
    let variables = items
        .declarations
        .iter()
        .filter(|declaration| declaration.may_be_var());
    let variables: FxHashSet<&str> = variables
        .map(|declaration| declaration.name.as_str())
        .collect();
    let impure = spread(&items.functions, |name| {
        name == "_" || variables.contains(name) || old_functions(name).any(|old| !old.is_pure)
    });
    let asserting = spread(&items.functions, |name| {
        name == "assert" || old_functions(name).any(|old| old.asserts)
    });

    let mut checker = Checker::new(program, role);
    checker.globals.extend(
        items
            .declarations
            .iter()
            .map(|written| (written, Lazy::Unknown)),
    );
    for (index, written) in items.functions.iter().enumerate() {
        checker.functions.push(NewFunction {
            written,
            is_pure: !impure[index],
            asserts: asserting[index] && !written.at.is_in_library(),
            signature: Lazy::Unknown,
        });
    }
    let mut inputs = program
        .globals
        .iter()
        .filter(|global| global.input.is_some())
        .count();
    let mut globals = Vec::new();
    for declaration in &items.declarations {
        let mut global = checker.global(declaration)?;
        if global.value.is_none() && !global.binder.ty.is_var {
            global.input = Some(inputs);
            inputs += 1;
        }
        globals.push(Arc::new(global));
    }
    let ids = (program.functions.len()..).zip(&items.functions);
    let functions = ids.map(|(id, written)| checker.function(id, written).map(Arc::new));
    let functions = functions.collect::<Result<Vec<_>>>()?;
    program.globals.extend(globals);
    program.functions.extend(functions);
    Ok(())
}

/// Which functions mention a name that `is_origin`, or a function that does, and so on.
fn spread(functions: &[FunctionDecl], is_origin: impl Fn(&str) -> bool) -> Vec<bool> {
    let mut users: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, function) in functions.iter().enumerate() {
        for name in &function.mentions {
            users.entry(name).or_default().push(index);
        }
    }
    let mut reached = vec![false; functions.len()];
    let mut pending: Vec<&str> = users
        .keys()
        .copied()
        .filter(|name| is_origin(name))
        .collect();
    while let Some(name) = pending.pop() {
        for index in users.remove(name).unwrap_or_default() {
            reached[index] = true;
            pending.push(&functions[index].name);
        }
    }
    reached
}
