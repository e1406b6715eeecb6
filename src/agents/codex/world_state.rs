//! Codex tells the model its permissions and environment once, and notes what it has told.
//!
//! A fork that keeps those messages needs the notes too, or Codex would send it all again.

use serde_json::Value;

use crate::agents::fork::UnwrittenFork;
use crate::conversation::MessageId;

#[derive(Default)]
pub struct WorldState {
    /// The last of the messages that told it.
    told_through: MessageId,
    /// The whole state, then its changes.
    states: Vec<Value>,
    turn: Option<Value>,
}

impl WorldState {
    pub fn state(&mut self, state: Value, last: MessageId) {
        if state["full"] == true {
            (self.told_through, self.states) = (last, Vec::new());
        }
        self.states.push(state);
    }

    pub fn turn(&mut self, turn: Value) {
        self.turn = Some(turn);
    }

    pub fn latest_turn(&self) -> Option<&Value> {
        self.turn.as_ref()
    }

    /// The types and payloads of the records that hold for `fork`.
    pub fn carried_into(&self, fork: &UnwrittenFork) -> Vec<(&'static str, Value)> {
        let mut kept = fork.messages.iter().filter_map(|message| message.file_id);
        // A summary of ours may have replaced the messages just before that one.
        let whole = kept.clone().any(|id| id == self.told_through)
            && (fork.summary.is_none() || kept.any(|id| id.next().next() <= self.told_through));
        let states = self.states.iter().map(|state| ("world_state", state.clone()));
        states.chain(self.turn.clone().map(|turn| ("turn_context", turn))).filter(|_| whole).collect()
    }
}
