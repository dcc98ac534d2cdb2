//! Why a command could not give a result.

use std::fmt;
use std::path::Path;

/// The three ways to end without a verdict; each has its own exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// Bad usage, model or input.
    Input,
    /// A time limit or an interrupt ended the work.
    Undecided,
    /// Two parts of Gainsay disagree.
    Contradiction,
}

/// An error whose text names its file, line and cause, ready to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Report>);

/// It is boxed so that the results that carry an error stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    cause: Cause,
    message: String,
    /// The model passed a limit of lowering, which a smaller instance may not.
    is_too_large: bool,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    fn new(cause: Cause, message: String) -> Self {
        Self(Box::new(Report {
            cause,
            message,
            is_too_large: false,
        }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(Cause::Input, message.into())
    }

    pub(crate) fn undecided(message: impl Into<String>) -> Self {
        Self::new(Cause::Undecided, message.into())
    }

    pub(crate) fn contradiction(message: impl Into<String>) -> Self {
        Self::new(Cause::Contradiction, message.into())
    }

    pub(crate) fn io(path: &Path, error: std::io::Error) -> Self {
        Self::input(format!("{}: {error}", path.display()))
    }

    pub(crate) fn cause(&self) -> Cause {
        self.0.cause
    }

    pub(crate) fn too_large(mut self) -> Self {
        self.0.is_too_large = true;
        self
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.0.is_too_large
    }

    /// For an instance that Gainsay chose itself, being too large only leaves it undecided.
    pub(crate) fn size_as_undecided(self) -> Self {
        match self.0.is_too_large {
            true => Self::undecided(self.0.message.lines().next().unwrap_or_default()),
            false => self,
        }
    }

    /// Whether it reports a limit of time or of size, which a smaller instance may not meet.
    pub(crate) fn is_limit(&self) -> bool {
        self.0.cause == Cause::Undecided || self.0.is_too_large
    }

    /// The same error with a further line of explanation.
    pub(crate) fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{note}", self.0.message);
        self
    }
}

pub(crate) trait Decided<T> {
    /// `None` in place of an error that only says "undecided".
    fn decided(self) -> Result<Option<T>>;

    /// `None` in place of any limit, one of size too.
    fn within_limits(self) -> Result<Option<T>>;
}

impl<T> Decided<T> for Result<T> {
    fn decided(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.0.cause == Cause::Undecided => Ok(None),
            result => result.map(Some),
        }
    }

    fn within_limits(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.is_limit() => Ok(None),
            result => result.map(Some),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
