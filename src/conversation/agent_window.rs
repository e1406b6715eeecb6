//! The window with which an agent runs its model.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentWindow {
    pub tokens: u64,
    /// The agent's transcript or settings give this size. Otherwise it is a guess from the model's name.
    pub stated: bool,
    /// The size of the context at which the agent compacts by itself, if it does and that is known.
    pub compacts_at: Option<u64>,
}
