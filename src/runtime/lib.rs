//! The runtime that a chapplin server links.
