//! Things under test.
