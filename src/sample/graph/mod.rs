//! Graphs of a class at any size, in linear time. Vertices count from 0 here.
//!
//! A `family` gives a skeleton, `complete` turns any list of edges into a graph of the class, and
//! a `site` says where in an instance the graph lies.

mod complete;
mod family;
mod search;
mod site;

pub use family::Family;
pub use search::depth_first;
pub use site::{GraphSite, PlacedGraph};
