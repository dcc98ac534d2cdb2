//! What a worker's fork writes, a line for each record, and what those say of each case.
//! `python/calls.py` is the other side.

use serde::Deserialize;
use serde_json::Value;

use crate::candidate::call::Detail;
use crate::candidate::reply::Kind;
use crate::error::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// A draw of the call that is under way: its name, its result and the picks so far.
    Drew(String, String, Vec<i64>),
    Picks(Vec<i64>),
    Returned(String),
    Traceback(String),
    /// Each of the next six ends a call.
    Claim(Option<Claimed>),
    Truth(Option<bool>),
    Words(String),
    Crash(String),
    Malformed(String),
    Repeated,
    /// Each of the next two ends a case, and says which of its free choices were tried.
    All,
    Sample,
    /// The latest case has left a trace, which later ones may see.
    Touched,
    /// Some call of the run may have used randomness that is no free choice.
    Loose,
    Imported(Vec<String>),
    Answer(Value),
    Finished,
    /// Our own Python failed.
    Broken(String),
}

/// The objective, and the cells of some variables.
type Claimed = (Option<i64>, Vec<(usize, Vec<i64>)>);

/// What one call came to.
pub enum Said {
    /// `None` says that there is no answer.
    Claim(Option<Claimed>),
    /// Where the model has no answers: a Boolean or `None`, or any other value as text.
    Truth(Option<bool>),
    Words(String),
    Fault(Kind, String),
}

#[derive(Default)]
pub struct CaseRecords {
    /// With the picks that led to each.
    pub calls: Vec<(Said, Vec<i64>)>,
    pub is_sample: bool,
}

#[derive(Default)]
pub struct RunRecords {
    pub cases: Vec<CaseRecords>,
    /// So many of the first cases began in the state that the import left.
    pub independent: usize,
    pub details: Vec<Detail>,
    /// Of the call that was under way at the end.
    pub pending: Detail,
}

/// A last line that was cut short is left out.
pub fn parse(text: &[u8]) -> Result<Vec<Record>> {
    let whole = memchr::memrchr(b'\n', text).map_or(0, |end| end + 1);
    let record = |record: serde_json::Result<Record>| match record {
        Ok(Record::Broken(traceback)) => {
            Err(Error::contradiction("a worker failed").note(traceback.trim_end()))
        }
        Ok(record) => Ok(record),
        Err(error) => Err(Error::contradiction(format!("a worker's record: {error}"))),
    };
    let records = serde_json::Deserializer::from_slice(&text[..whole]).into_iter();
    records.map(record).collect()
}

impl RunRecords {
    pub fn of(records: Vec<Record>) -> Self {
        let (mut run, mut case) = (Self::default(), CaseRecords::default());
        run.independent = usize::MAX;
        for record in records {
            let Some(said) = run.take(record, &mut case) else {
                continue;
            };
            let detail = std::mem::take(&mut run.pending);
            case.calls.push((said, detail.picks.clone()));
            if detail.returned.is_some() || detail.traceback.is_some() {
                run.details.push(detail);
            }
        }
        run
    }

    /// Gives what a call said, if the record ends one.
    fn take(&mut self, record: Record, case: &mut CaseRecords) -> Option<Said> {
        match record {
            Record::Claim(claim) => return Some(Said::Claim(claim)),
            Record::Truth(truth) => return Some(Said::Truth(truth)),
            Record::Words(words) => return Some(Said::Words(words)),
            Record::Crash(why) => return Some(Said::Fault(Kind::Crash, why)),
            Record::Malformed(why) => return Some(Said::Fault(Kind::Malformed, why)),
            Record::Drew(name, result, picks) => {
                let result = serde_json::from_str(&result).unwrap_or(Value::String(result));
                self.pending.draws.insert(name, result);
                self.pending.picks = picks;
            }
            Record::Picks(picks) => self.pending.picks = picks,
            Record::Returned(value) => self.pending.returned = Some(value),
            Record::Traceback(text) => self.pending.traceback = Some(text),
            Record::Repeated => self.pending = Detail::default(),
            Record::All | Record::Sample => {
                case.is_sample = matches!(record, Record::Sample);
                self.cases.push(std::mem::take(case));
            }
            Record::Touched => self.independent = self.cases.len(),
            Record::Loose => (self.cases.iter_mut()).for_each(|case| case.is_sample = true),
            Record::Imported(_) | Record::Answer(_) | Record::Finished | Record::Broken(_) => {}
        }
        None
    }
}
