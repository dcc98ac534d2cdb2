//! A problem: its manifest, instances, claims and text formats.
