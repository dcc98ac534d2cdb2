//! Which instances a run is about: the inputs' declared domains, narrowed by ranges.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::block::{Block, Input, Instance, cap};
use crate::error::{Error, Result};
use crate::ir::{Domain, Field, INFINITY, IndexRange};
use crate::lang::{Expression, Known};
use crate::problem::Problem;
use crate::source::Source;

/// The most cells in a generated instance.
const MAX_CELLS: usize = 10_000_000;

/// A scope as reports and stored folders state it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    pub range: BTreeMap<String, String>,
    pub assume: Vec<String>,
    /// What answers are held to in place of optimality and the tie-break.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// For each range that goes past its input's declared domain, what is left of it.
    #[serde(skip)]
    pub narrowed: BTreeMap<String, String>,
}

impl Statement {
    /// So that no range is taken for more than was covered.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.narrowed.iter().map(|(name, left)| {
            let range = &self.range[name];
            format!("the range of {name} is {range}, but its declared domain leaves {left}")
        })
    }
}

pub struct Scope<'p> {
    pub problem: &'p Problem,
    pub statement: Statement,
    /// Per input: the range of its values, and of the lengths that its declaration leaves open.
    ranges: Vec<[Option<Expression>; 2]>,
    /// Inputs come after those they depend on.
    pub(super) order: Vec<usize>,
    pub(super) structural: Vec<bool>,
    open_ends: OpenEnds,
}

/// What becomes of a range such as `1..`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenEnds {
    Refused,
    Kept,
    Capped(i64),
}

/// What the scope allows for one input, once those it depends on are known.
pub(super) struct Options {
    pub dims: Vec<Option<IndexRange>>,
    pub lengths: Domain,
    pub universe: Option<IndexRange>,
    domain: Domain,
}

impl<'p> Scope<'p> {
    /// The problem's own ranges, with `overrides` such as `n=1..4` in their place.
    pub fn new(problem: &'p Problem, overrides: &[String]) -> Result<Self> {
        let mut texts: BTreeMap<String, Source> = problem.ranges.iter().cloned().collect();
        let mut given = Vec::new();
        for text in overrides {
            let usage = || {
                Error::input(format!(
                    "--range {text}: write NAME=LOW..HIGH or NAME=VALUE"
                ))
            };
            let (name, range) = text.split_once('=').ok_or_else(usage)?;
            let name: String = name.split_whitespace().collect();
            if given.contains(&name) {
                return Err(Error::input(format!(
                    "--range {text}: `{name}` has two ranges"
                )));
            }
            texts.insert(
                name.clone(),
                Source::new(format!("--range {name}"), range.trim()),
            );
            given.push(name);
        }
        Self::from_texts(problem, texts)
    }

    /// The scope that `statement` describes. The problem must have been opened with its
    /// assumptions and its claim.
    pub fn from_statement(problem: &'p Problem, statement: &Statement) -> Result<Self> {
        let texts = statement
            .range
            .iter()
            .map(|(name, text)| (name.clone(), Source::new(format!("range of {name}"), text)));
        Self::from_texts(problem, texts.collect())
    }

    fn from_texts(problem: &'p Problem, texts: BTreeMap<String, Source>) -> Result<Self> {
        let (model, inputs) = (&problem.model, problem.model.inputs());
        let mut ranges = inputs.iter().map(|_| [None, None]).collect_vec();
        let mut statement = Statement {
            range: BTreeMap::new(),
            assume: problem.assumptions.clone(),
            claim: model.claim().map(|claim| claim.text().to_owned()),
            narrowed: BTreeMap::new(),
        };
        for (key, source) in texts {
            let measured = key
                .strip_prefix("length(")
                .and_then(|rest| rest.strip_suffix(')'));
            let name = measured.unwrap_or(&key);
            let Some(input) = inputs.iter().position(|input| input.name == name) else {
                let names = inputs.iter().map(|input| &input.name).join(", ");
                return Err(Error::input(format!(
                    "{}: `{name}` is not an input of {}; its inputs are: {names}",
                    source.name, problem.name
                )));
            };
            let (place, mut text) = (source.name.clone(), source.text.clone());
            if let Some((low, high)) = text.split_once(['-', '–'])
                && low.trim().parse::<u64>().is_ok()
                && !high.contains("..")
            {
                let (low, high) = (low.trim(), high.trim());
                return Err(Error::input(format!(
                    "{place}: {text} is a difference, not a range; write {low}..{high}"
                )));
            }
            let is_scientific = |(a, b): (u8, u8)| a.is_ascii_digit() && b"eE".contains(&b);
            let [low, high] = [
                (text.starts_with(".."), "-infinity"),
                (text.ends_with(".."), "infinity"),
            ]
            .map(|(is_open, end)| if is_open { end } else { "" });
            let source = match (low, high) {
                ("", "") => source,
                _ => Source::new(place.clone(), format!("{low}{text}{high}")),
            };
            let range = model.expression(source).map_err(|error| {
                match text.bytes().tuple_windows().any(is_scientific) {
                    true => error.note("1e9 is a float; write 10^9"),
                    false => error,
                }
            })?;
            if range.needs().is_empty()
                && model
                    .evaluate_set(&range, &vec![None; inputs.len()])?
                    .is_empty()
            {
                return Err(Error::input(format!("{place}: the range {text} is empty")));
            }
            if text.parse::<i64>().is_ok() {
                text = format!("{text}..{text}");
            }
            ranges[input][usize::from(measured.is_some())] = Some(range);
            statement.range.insert(key, text);
        }

        let needs = |input: usize| {
            inputs[input]
                .needs
                .iter()
                .chain(ranges[input].iter().flatten().flat_map(Expression::needs))
                .copied()
                .collect_vec()
        };
        let mut order = Vec::new();
        while order.len() < inputs.len() {
            let mut waiting = (0..inputs.len()).filter(|input| !order.contains(input));
            let ready = waiting
                .clone()
                .find(|&input| needs(input).iter().all(|need| order.contains(need)));
            let circular = || {
                Error::input(format!(
                    "the ranges of {} depend on each other",
                    waiting.by_ref().map(|input| &inputs[input].name).join(", ")
                ))
            };
            let ready = ready.ok_or_else(circular)?;
            order.push(ready);
        }
        let structural = (0..inputs.len())
            .map(|input| {
                inputs[input].is_enum
                    || (0..inputs.len()).any(|other| needs(other).contains(&input))
            })
            .collect();
        let mut scope = Self {
            problem,
            statement,
            ranges,
            order,
            structural,
            open_ends: OpenEnds::Kept,
        };
        scope.statement.narrowed = scope.narrowed().unwrap_or_default();
        scope.open_ends = OpenEnds::Refused;
        Ok(scope)
    }

    /// By the first block and the last. A fault in either is left for whoever generates from it.
    fn narrowed(&self) -> Option<BTreeMap<String, String>> {
        let end = |is_last: bool| {
            let pick = |domain: &Domain| {
                domain
                    .hull()
                    .map(|ends| if is_last { ends.1 } else { ends.0 })
            };
            let block = self.block(
                &mut |_, _, lengths| Some(IndexRange::of_length(lengths.nth(0)? as usize)),
                &mut |_, input| Some(vec![pick(&input.domain)?; input.cells.len()]),
            );
            block.ok().flatten()
        };
        let blocks = [false, true].into_iter().filter_map(end).collect_vec();
        let (model, mut narrowed) = (&self.problem.model, BTreeMap::new());
        for (place, declared) in model.inputs().iter().enumerate() {
            let Some(range) = self.ranges[place][0].as_ref().filter(|_| !declared.is_set) else {
                continue;
            };
            let last = blocks.last()?;
            let known = last.inputs.iter().map(|input| input.fixed.as_ref());
            let range = model.evaluate_set(range, &known.collect_vec()).ok()?;
            let range = range.intersection(&Domain::range(-INFINITY, INFINITY));
            let left = blocks.iter().map(|block| &block.inputs[place].domain);
            if left.clone().all(|left| !range.is_subset(left)) {
                let text = match left.clone().all_equal_value() {
                    Ok(left) if !left.is_open() => format!("only {left}"),
                    _ => "less".to_owned(),
                };
                narrowed.insert(declared.name.clone(), text);
            }
        }
        Some(narrowed)
    }

    /// Allows ranges without an end. Instances of such a scope cannot be listed or drawn.
    pub fn with_open_ends(self) -> Self {
        Self {
            open_ends: OpenEnds::Kept,
            ..self
        }
    }

    /// The same scope with each open end moved in to `±limit`.
    pub fn capped(&self, limit: i64) -> Result<Self> {
        Ok(Self {
            open_ends: OpenEnds::Capped(limit),
            ..Self::from_statement(self.problem, &self.statement)?
        })
    }

    pub(super) fn options(&self, input: usize, known: &Known) -> Result<Options> {
        let model = &self.problem.model;
        let declaration = &model.inputs()[input];
        let frame = model.input_frame(input, known)?;
        let [values, lengths] = self.ranges[input].each_ref().map(|range| {
            range
                .as_ref()
                .map(|range| model.evaluate_set(range, known))
                .transpose()
        });
        let missing = |what: &str, flag: String| {
            Error::input(format!(
                "{}: the input `{}` has no {what} to generate from; add --range {flag}",
                declaration.place, declaration.name
            ))
        };
        let values = values?;
        let has_range = values.is_some();
        let domain = (frame.domain.clone().into_iter().chain(values))
            .reduce(|declared, range| declared.intersection(&range));
        let domain = match domain {
            Some(domain) if domain.is_open() && has_range => {
                Some(self.open_domain(input, &domain)?)
            }
            domain => domain.filter(|domain| !domain.is_open()),
        };
        let domain = domain.ok_or_else(|| {
            missing(
                "finite domain or range",
                format!("{}=1..10", declaration.name),
            )
        })?;
        let lengths = match lengths? {
            None if frame.dims.contains(&None) => {
                return Err(missing(
                    "length",
                    format!("'length({})=1..10'", declaration.name),
                ));
            }
            Some(_) if !frame.dims.contains(&None) => {
                return Err(Error::input(format!(
                    "{}: the model sets the length of `{}`, so it takes no range",
                    declaration.place, declaration.name
                )));
            }
            lengths => lengths
                .unwrap_or_default()
                .intersection(&Domain::range(0, INFINITY)),
        };
        if !declaration.is_set {
            return Ok(Options {
                dims: frame.dims,
                lengths,
                universe: None,
                domain,
            });
        }
        if domain.ranges().len() > 1 || frame.domain.is_some_and(|declared| declared != domain) {
            return Err(Error::input(format!(
                "{}: the members of the set `{}` are generated from one unbroken range; declare it so, and narrow it with --assume",
                declaration.place, declaration.name
            )));
        }
        let (low, high) = domain.hull().unwrap_or((1, 0));
        Ok(Options {
            dims: frame.dims,
            lengths,
            universe: Some(IndexRange { low, high }),
            domain: Domain::boolean(),
        })
    }

    fn open_domain(&self, input: usize, domain: &Domain) -> Result<Domain> {
        let declaration = &self.problem.model.inputs()[input];
        let why = match self.open_ends {
            OpenEnds::Refused => "only `prove` takes one; give it a finite one, such as 1..10^9",
            _ if declaration.is_set => "a set needs a finite one",
            _ if self.structural[input] => {
                "another input's size, domain or range depends on it; give it a finite one, or \
                 give the other a range that does not name it"
            }
            OpenEnds::Kept => return Ok(domain.intersection(&Domain::range(-INFINITY, INFINITY))),
            OpenEnds::Capped(limit) => return Ok(cap(domain, limit)),
        };
        Err(Error::input(format!(
            "{}: the input `{}` has an open range, but {why}",
            declaration.place, declaration.name
        )))
    }

    /// The input with these sizes, or `None` when its cells can take no value.
    pub(super) fn input(
        &self,
        input: usize,
        options: &Options,
        dims: Vec<IndexRange>,
    ) -> Result<Option<Input>> {
        let declaration = &self.problem.model.inputs()[input];
        let input = Input::new(declaration, dims, options.universe, options.domain.clone());
        if input.cells.len() > MAX_CELLS {
            return Err(Error::input(format!(
                "{}: in this range `{}` has {} cells, past the limit of {MAX_CELLS} for a generated instance",
                declaration.place,
                declaration.name,
                input.cells.len()
            )).too_large());
        }
        Ok((input.cells.is_empty() || !input.domain.is_empty()).then_some(input))
    }

    /// Builds a block input by input, each after those it depends on. `length(input, dim, allowed)`
    /// picks a size that the model leaves open, and `values(input, place)` the cells of a
    /// structural input. `None` when they give up or pick something out of scope.
    pub fn block(
        &self,
        length: &mut dyn FnMut(usize, usize, &Domain) -> Option<IndexRange>,
        values: &mut dyn FnMut(usize, &Input) -> Option<Vec<i64>>,
    ) -> Result<Option<Arc<Block>>> {
        let mut inputs: Vec<Option<Input>> = vec![None; self.order.len()];
        for &index in &self.order {
            let options = self.options(index, &known(&inputs))?;
            let mut open = |dim| {
                length(index, dim, &options.lengths).filter(|chosen| {
                    chosen.low == 1 && options.lengths.contains(chosen.len() as i64)
                })
            };
            let dims = options
                .dims
                .iter()
                .enumerate()
                .map(|(dim, declared)| declared.or_else(|| open(dim)))
                .collect::<Option<_>>();
            let Some(mut input) = dims
                .map(|dims| self.input(index, &options, dims))
                .transpose()?
                .flatten()
            else {
                return Ok(None);
            };
            if self.structural[index] {
                let Some(cells) = values(index, &input).filter(|cells| fits(&input, cells)) else {
                    return Ok(None);
                };
                input.fixed = Some(input.field(&cells));
            }
            inputs[index] = Some(input);
        }
        Ok(Some(Block::new(inputs.into_iter().flatten().collect())))
    }

    /// The instance that these values are, if they are in range. Preconditions are not checked.
    pub fn locate(&self, fields: &[Field]) -> Result<Option<Instance>> {
        let block = self.block(
            &mut |input, dim, _| fields[input].dims.get(dim).copied(),
            &mut |index, input| cells_as(input, &fields[index]),
        )?;
        Ok(block.and_then(|block| {
            let inputs = block.inputs.iter().zip(fields);
            let cells = inputs.map(|(input, field)| cells_as(input, field));
            let cells = cells.collect::<Option<Vec<_>>>()?.concat();
            Some(Instance { block, cells })
        }))
    }
}

/// The field's cells as `input` lays them out, if they fit it.
fn cells_as(input: &Input, field: &Field) -> Option<Vec<i64>> {
    let mut cells = field.cells.iter().collect_vec();
    // A set that was read from text has no wider a universe than its members need.
    if let (Some(own), Some(wanted)) = (field.universe, input.universe) {
        let members = cells.iter().positions(|&flag| flag == 1).collect_vec();
        cells = vec![0; input.cells.len()];
        for position in members {
            let (set, member) = (
                position / own.len(),
                own.low + (position % own.len()) as i64,
            );
            (wanted.low..=wanted.high).contains(&member).then_some(())?;
            *cells.get_mut(set * wanted.len() + (member - wanted.low) as usize)? = 1;
        }
    }
    let lengths = |dims: &[IndexRange]| dims.iter().map(|dim| dim.len()).collect_vec();
    let has_the_size = input.cells.is_empty() || lengths(&input.dims) == lengths(&field.dims);
    (has_the_size && fits(input, &cells)).then_some(cells)
}

fn fits(input: &Input, cells: &[i64]) -> bool {
    cells.len() == input.cells.len() && cells.iter().all(|&cell| input.domain.contains(cell))
}

pub(super) fn known(inputs: &[Option<Input>]) -> Vec<Option<&Field>> {
    inputs
        .iter()
        .map(|input| input.as_ref()?.fixed.as_ref())
        .collect()
}
