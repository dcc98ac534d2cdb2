//! From what the user typed to candidates.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::built_in::algorithms;
use super::engines::Engines;
use super::function::{Function, split_name};
use super::program::Invocation;
use super::program::build;
use super::rule;
use super::subject::{Candidate, Subject};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::source::Source;

const MAX_FAMILY: usize = 10_000;

/// A member of a family: each parameter with its value as written, and the member itself.
type Member = (Vec<(String, String)>, Box<dyn Subject>);

/// A family gives all its members; `NAME:key=value,...` keeps those that match.
/// A source file is compiled, and a function's file imported, within the budget.
pub fn resolve(
    problem: &Problem,
    text: &str,
    prefer_rule: bool,
    budget: Budget,
) -> Result<Vec<Candidate>> {
    if let Some((file, name)) = split_name(text).filter(|_| !Path::new(text).exists()) {
        let function = Function::load(&problem.model, file, name, budget)?;
        return Ok(vec![Candidate::new(text, function)]);
    }
    let (prefix, rest) = ["rule:", "builtin:"]
        .into_iter()
        .find_map(|prefix| Some((prefix, text.strip_prefix(prefix)?)))
        .unwrap_or(("", text));
    let split = rest
        .rsplit_once(':')
        .filter(|split| split.1.contains('=') && !Path::new(rest).exists());
    let (name, wanted) = split.unwrap_or((rest, ""));
    let path = Path::new(name);

    let named = algorithms(problem)
        .into_iter()
        .filter(|algorithm| algorithm.name == name && prefix != "rule:")
        .collect_vec();
    let rule = problem
        .rule_source(name)
        .filter(|_| prefer_rule || named.is_empty());
    let members: Vec<Member> = match (rule, named.is_empty()) {
        (Some(_), _) | (_, false) if prefix.is_empty() && path.exists() => {
            return Err(Error::input(format!(
                "`{name}` is both built in and a local file or folder; write builtin:{name} or ./{name}"
            )));
        }
        (Some(source), _) => rule_members(problem, source.clone())?,
        (None, false) => {
            let texts = |parameters: &[(&str, &str)]| {
                parameters
                    .iter()
                    .map(|&(key, value)| (key.into(), value.into()))
                    .collect()
            };
            named
                .into_iter()
                .map(|algorithm| (texts(&algorithm.parameters), Box::new(algorithm) as _))
                .collect()
        }
        _ if prefix == "builtin:" => return Err(unknown(problem, name)),
        _ if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("mzn")) =>
        {
            rule_members(problem, Source::open(path)?)?
        }
        _ if prefix.is_empty() && (path.exists() || name.contains(['/', '.'])) => {
            vec![(Vec::new(), Box::new(build(path, budget)?))]
        }
        _ => return Err(unknown(problem, name)),
    };
    let shown = if prefix == "rule:" {
        format!("rule:{name}")
    } else {
        name.to_owned()
    };
    select(&shown, members, wanted)
}

/// The same, where a family will not do.
pub fn resolve_one(problem: &Problem, name: &str, budget: Budget) -> Result<Candidate> {
    let members = resolve(problem, name, false, budget)?.into_iter();
    members.exactly_one().map_err(|_| {
        Error::input(format!(
            "`{name}` is a family; pick one member, as in {name}:key=value"
        ))
    })
}

/// The program that these words start.
pub fn command(words: &[String]) -> Result<Candidate> {
    let name =
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "));
    Ok(Candidate::new(name, Invocation::command(words)?))
}

/// The problem's dedicated algorithm, if it has one.
pub fn fast(problem: &Problem) -> Option<Candidate> {
    let fast = algorithms(problem)
        .into_iter()
        .find(|algorithm| algorithm.name == "fast")?;
    Some(Candidate::new(fast.name, fast))
}

/// What a cross-check holds the engines against: `fast`, or else each other.
pub fn for_cross_check(problem: &Problem) -> Candidate {
    fast(problem).unwrap_or_else(|| Candidate::new("engines", Engines))
}

fn unknown(problem: &Problem, name: &str) -> Error {
    let known = algorithms(problem)
        .iter()
        .map(|algorithm| algorithm.name)
        .chain(problem.rule_names())
        .unique()
        .join(", ");
    let known = if known.is_empty() {
        "none".to_owned()
    } else {
        known
    };
    Error::input(format!(
        "`{name}` is not a file, nor an algorithm or a rule of {}, which has: {known}",
        problem.name
    ))
    .note(
        "the engines are sat, ilp, search, elimination and brute; a command to audit goes after --",
    )
}

fn rule_members(problem: &Problem, source: Source) -> Result<Vec<Member>> {
    let rule = Arc::new(problem.model.parse_rule(source.clone())?);
    let size = rule.parameters().iter().fold(1, |size: usize, parameter| {
        size.saturating_mul(parameter.values.len())
    });
    if size > MAX_FAMILY {
        return Err(Error::input(format!(
            "{}: the family has {size} members, past the limit of {MAX_FAMILY}",
            source.name
        )));
    }
    let settings = rule.parameters().iter().map(|parameter| {
        parameter
            .values
            .iter()
            .map(|(text, value)| ((parameter.name.clone(), text.clone()), *value))
    });
    let member = |setting: Vec<((String, String), i64)>| {
        let (texts, parameters) = setting.into_iter().unzip();
        (
            texts,
            Box::new(rule::Member {
                rule: rule.clone(),
                parameters,
                source: source.clone(),
            }) as Box<dyn Subject>,
        )
    };
    Ok(settings.multi_cartesian_product().map(member).collect())
}

fn select(name: &str, mut members: Vec<Member>, wanted: &str) -> Result<Vec<Candidate>> {
    for condition in wanted.split(',').filter(|condition| !condition.is_empty()) {
        let (key, value) = condition.split_once('=').unwrap_or((condition, ""));
        let offered = members
            .iter()
            .flat_map(|member| &member.0)
            .map(|(key, value)| format!("{key}={value}"))
            .unique()
            .sorted()
            .join(", ");
        members.retain(|member| {
            member
                .0
                .iter()
                .any(|own| own.0 == key.trim() && own.1.eq_ignore_ascii_case(value.trim()))
        });
        if members.is_empty() {
            let offered = if offered.is_empty() {
                "no parameters"
            } else {
                &offered
            };
            return Err(Error::input(format!(
                "`{name}` has no member with {condition}; it has {offered}"
            )));
        }
    }
    let candidate = |(parameters, subject): Member| {
        let setting = parameters
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .join(",");
        Candidate {
            name: if setting.is_empty() {
                name.to_owned()
            } else {
                format!("{name}:{setting}")
            },
            parameters,
            subject,
        }
    };
    Ok(members.into_iter().map(candidate).collect())
}
