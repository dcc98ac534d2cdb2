//! A problem as a whole: its files, its model and its formats. Everything else reads and prints
//! instances and answers through it.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::claim::{Answer, Claim};
use super::field;
use super::folder::{self, Files, Located, MANIFEST, MODEL, built_in_names};
use super::format::{DEFAULT, Format};
use super::formulas::Formulas;
use super::graph::GraphInput;
use super::include::Includes;
use super::input::Inputs;
use super::line_breaks::other_line_breaks;
use super::manifest::Manifest;
use super::misnamed::misnamed_files;
use super::output::{self, Outputs};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::lang::{Known, Model};
use crate::source::Source;

/// In an instance with more cells, shrinking may have left a value that does not matter.
const MAX_SHRUNK_CELLS: usize = 200;

pub struct Problem {
    /// The folder's name, or the stem of a bare model.
    pub name: String,
    pub title: Option<String>,
    pub model: Model,
    pub files: Files,
    /// Which of the files the model includes.
    included: BTreeSet<String>,
    pub assumptions: Vec<String>,
    /// The `[range]` entries as written. Each text is named by its file and line.
    pub ranges: Vec<(String, Source)>,
    pub graphs: Vec<Arc<GraphInput>>,
    pub(super) formats: Vec<Format>,
    reference: Option<String>,
    /// Where the files were read from, unless they were stored texts.
    folder: Option<PathBuf>,
    /// About files that were passed over, and samples that are laid out otherwise than the format.
    pub warnings: Vec<String>,
}

impl Problem {
    /// Opens a built-in name, `builtin:NAME`, a folder or a `.mzn` file.
    pub fn open(reference: &str, assumptions: &[String]) -> Result<Self> {
        let Located {
            name,
            files,
            folder,
        } = folder::locate(reference)?;
        let path = folder.as_ref().map(|folder| folder.0.as_path());
        let mut problem = Self::assemble(&name, files, assumptions, path)?;
        if let Some((folder, true)) = folder {
            problem.warnings = misnamed_files(&folder, &problem.files);
            let (format, samples) = (problem.format(None)?, problem.samples());
            let warning = samples
                .iter()
                .find_map(|sample| other_line_breaks(problem.inputs(), format, sample.0));
            problem.warnings.extend(warning);
        }
        Ok(problem)
    }

    /// Builds a problem from stored texts, without touching the disk.
    pub fn from_files(name: &str, files: Files, assumptions: &[String]) -> Result<Self> {
        Self::assemble(name, files, assumptions, None)
    }

    /// The same problem with `--claim`, if one is given, in place of optimality and the tie-break.
    pub fn claiming(mut self, claim: Option<&str>) -> Result<Self> {
        if let Some(text) = claim {
            self.model.set_claim(Source::new("--claim", text))?;
        }
        Ok(self)
    }

    /// `folder` supplies the includes that `files` lacks; they are added to it.
    fn assemble(
        name: &str,
        mut files: Files,
        assumptions: &[String],
        folder: Option<&Path>,
    ) -> Result<Self> {
        let main = files.get(MODEL).cloned();
        let main = main.ok_or_else(|| Error::input(format!("{name}: there is no {MODEL}")))?;
        let manifest_text = files.get(MANIFEST).cloned();
        let manifest = Manifest::parse(manifest_text.unwrap_or_else(|| Source::new(MANIFEST, "")))?;
        let mut includes = Includes::new(&mut files, folder);
        let assumed = assumptions.iter().map(|text| Source::new("--assume", text));
        let include = &mut |from: &str, path: &str| includes.find(from, path);
        let mut model = Model::parse(main, include, manifest.tie_break(), assumed.collect())?;
        let mut graphs = Vec::new();
        for (name, entry) in manifest.graphs() {
            let graph = Arc::new(GraphInput::declared(
                name.get_ref(),
                entry,
                &manifest,
                &model,
            )?);
            model.require(graph.clone());
            graphs.push(graph);
        }
        Ok(Self {
            name: name.to_owned(),
            title: manifest.title(),
            ranges: manifest.ranges()?,
            formats: Format::all(&manifest, &model)?,
            graphs,
            reference: manifest.reference()?,
            folder: folder.map(Path::to_owned),
            assumptions: assumptions.to_vec(),
            warnings: Vec::new(),
            model,
            included: includes.into_keys(),
            files,
        })
    }

    /// The manifest's `reference`, as a candidate is written on the command line. A file is
    /// looked for in the problem's folder.
    pub fn reference(&self) -> Option<String> {
        let written = self.reference.as_ref()?;
        let file = written
            .split_once(':')
            .map_or(&written[..], |parts| parts.0);
        let is_file = |folder: &&PathBuf| file.contains('.') || folder.join(file).exists();
        Some(match self.folder.as_ref().filter(is_file) {
            Some(folder) => Path::new(".")
                .join(folder)
                .join(written)
                .display()
                .to_string(),
            None => written.clone(),
        })
    }

    /// How many of these cases, from the first on, fit in one run under the format's `cases` and
    /// `total`. The first always does.
    pub fn cases_in_run(
        &self,
        format: &Format,
        cases: impl IntoIterator<Item = impl Borrow<[Field]>>,
    ) -> Result<usize> {
        let (mut count, mut sums) = (0, vec![0_i64; format.totals.len()]);
        for case in cases.into_iter().take(format.cases.unwrap_or(1)) {
            for (total, sum) in format.totals.iter().zip(&mut sums) {
                let share = total.share(&self.model, &field::all_known(case.borrow()))?;
                *sum = sum.saturating_add(share);
                if *sum > total.most {
                    return Ok(count.max(1));
                }
            }
            count += 1;
        }
        Ok(count)
    }

    /// Whether a case with these inputs would by itself pass a `total` of the default format.
    pub fn exceeds_total(&self, known: &Known) -> Result<bool> {
        for total in self.format(None)?.totals.iter() {
            if total.share(&self.model, known)? > total.most {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The built-in problem that this one is to the letter, whatever it is called and wherever
    /// it was read from.
    pub fn built_in(&self) -> Option<&'static str> {
        built_in_names().into_iter().find(|name| {
            let is_same = |(path, text)| folder::is_built_in(name, path, text);
            self.files.contains_key(MANIFEST) && self.defining_files().all(is_same)
        })
    }

    fn stems(&self, folder: &'static str, extension: &'static str) -> impl Iterator<Item = &str> {
        let paths = self.files.keys();
        paths.filter_map(move |path| path.strip_prefix(folder)?.strip_suffix(extension))
    }

    /// The path and text of each file that gives the problem its meaning.
    pub fn defining_files(&self) -> impl Iterator<Item = (&str, &str)> {
        let counts = |path: &str| path == MODEL || path == MANIFEST || self.included.contains(path);
        let files = self.files.iter().filter(move |file| counts(file.0));
        files.map(|(path, source)| (path.as_str(), source.text.as_str()))
    }

    pub fn rule_names(&self) -> Vec<&str> {
        self.stems("rules/", ".mzn").collect()
    }

    pub fn rule_source(&self, name: &str) -> Option<&Source> {
        self.files.get(&format!("rules/{name}.mzn"))
    }

    /// Each sample's input, and its answer if it has one.
    pub fn samples(&self) -> Vec<(&Source, Option<&Source>)> {
        let file =
            |stem: &str, extension: &str| self.files.get(&format!("samples/{stem}.{extension}"));
        self.stems("samples/", ".in")
            .filter_map(|stem| {
                let answer = file(stem, "ans").or(file(stem, "out"));
                Some((file(stem, "in")?, answer))
            })
            .collect()
    }

    pub fn format_names(&self) -> Vec<&str> {
        self.formats
            .iter()
            .map(|format| format.name.as_str())
            .collect()
    }

    /// The format of this name. The default is `default`, or the manifest's only one, or `dzn`.
    pub fn format(&self, name: Option<&str>) -> Result<&Format> {
        let find = |name: &str| self.formats.iter().find(|format| format.name == name);
        let found = match (name, &self.formats[..]) {
            (None | Some(DEFAULT), [only, _dzn, _json]) => Some(only),
            (None | Some(DEFAULT), _) => find(DEFAULT).or_else(|| find("dzn")),
            (Some(name), _) => find(name),
        };
        found.ok_or_else(|| {
            Error::input(format!(
                "{} has no format `{}`; its formats are {}",
                self.name,
                name.unwrap_or(DEFAULT),
                self.format_names().iter().join(", ")
            ))
        })
    }

    fn inputs(&self) -> Inputs<'_> {
        Inputs {
            model: &self.model,
            formats: &self.formats,
        }
    }

    /// All cases of a text, validated, and the format that read it. Without a name that is the
    /// default format, or else the others if they agree.
    pub fn read_input(
        &self,
        source: &Source,
        format: Option<&str>,
        budget: Budget,
    ) -> Result<(Vec<Vec<Field>>, &Format)> {
        self.inputs()
            .read(source, self.format(format)?, format.is_none(), budget)
    }

    /// The text of these cases, with their count or terminator when the format has `cases`.
    pub fn write_input(&self, format: &Format, cases: &[&[Field]]) -> Result<String> {
        self.inputs().write(format, cases)
    }

    /// For a counterexample that cannot be shrunk further: a warning if it rests on a value that
    /// its text does not show, since then the model is at fault and not the program.
    pub fn unshown_value(&self, format: &Format, instance: &[Field]) -> Option<String> {
        let is_small = instance
            .iter()
            .map(|input| input.cells.len())
            .sum::<usize>()
            <= MAX_SHRUNK_CELLS;
        let cell = (is_small && !format.compares_words())
            .then(|| self.inputs().unshown_cell(format, instance))??;
        Some(format!(
            "; but the input does not show that {cell}, so check that the model does not use that value"
        ))
    }

    /// An object with each input's value.
    pub fn instance_json(&self, instance: &[Field]) -> Result<Value> {
        self.inputs().to_json(instance)
    }

    /// The validated instance of such an object.
    pub fn instance_from_json(&self, values: &Value) -> Result<Vec<Field>> {
        self.inputs().of_json(values)
    }

    /// One entry per case, ending early after the first error. Text left over after the last
    /// case makes that one an error.
    ///
    /// It fails as a whole if a formula that the format shows cannot be evaluated.
    pub fn read_output(
        &self,
        format: &Format,
        cases: &[&[Field]],
        output: &Source,
        budget: Budget,
    ) -> Result<Vec<Result<Claim>>> {
        let (model, formulas) = (&self.model, &Formulas::new(budget));
        let claims = Outputs {
            model,
            format,
            formulas,
        }
        .read(cases, output);
        formulas.check().map(|()| claims)
    }

    /// The text of an answer, or of the lack of one, as the only case of a run.
    pub fn write_output(
        &self,
        format: &Format,
        instance: &[Field],
        answer: Option<&Answer>,
    ) -> Result<String> {
        self.write_case_output(format, 1, instance, answer, Budget::UNLIMITED)
    }

    /// The same as the case with this number, counted from 1.
    pub fn write_case_output(
        &self,
        format: &Format,
        case: usize,
        instance: &[Field],
        answer: Option<&Answer>,
        budget: Budget,
    ) -> Result<String> {
        let (model, formulas) = (&self.model, &Formulas::new(budget));
        let text = Outputs {
            model,
            format,
            formulas,
        }
        .write(case, instance, answer);
        formulas.check().and(text)
    }

    /// An object with each variable that has a value, and `_objective`.
    pub fn answer_json(&self, instance: &[Field], answer: &Answer) -> Result<Value> {
        output::answer_json(&self.model, instance, answer)
    }
}
