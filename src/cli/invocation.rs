//! What every command has at hand.

use std::sync::Arc;

use super::flag_names::FlagNames;
use crate::engine::Engine;

pub struct Invocation {
    pub engine: Arc<Engine>,
    pub flag_names: FlagNames,
    /// Another program is likely to read standard output, so remarks go to standard error.
    pub stdout_is_data: bool,
}
