//! The summariser that needs no model.

use super::secrets;
use super::sections::Sections;
use crate::conversation::{Original, Workflow};
use crate::{text, tokens};

/// What a summary is made from.
pub struct Material {
    /// Every original before the cut, from the conversation's first message.
    pub history: Vec<Original>,
    /// The opening of the agent's last own compaction.
    pub inherited: Vec<Original>,
    /// What stays in the context.
    pub tail: Vec<Original>,
    pub workflow: Workflow,
    pub instructions: Option<String>,
}

pub fn summarise(material: &Material, budget: u64) -> Sections {
    let mut sections = Sections::default();
    sections.0[2] = files(material, budget / 3);
    sections.0[5] = user_messages(material, budget / 2);
    sections
}

/// Section 6, within `budget` tokens.
pub fn user_messages(material: &Material, budget: u64) -> String {
    let quote = |original: &Original| {
        Some(format!("- {}: {}\n", original.id, text::one_line(&secrets::mask(original.user_words()?), 400)))
    };
    tokens::head(&material.history.iter().filter_map(quote).collect::<String>(), budget).to_owned()
}

/// The files that were changed and read, within `budget` tokens.
pub fn files(material: &Material, budget: u64) -> String {
    let calls = material.history.iter().flat_map(|original| &original.message.view.calls);
    let paths: indexmap::IndexSet<&str> = calls.filter_map(|call| call.arguments["path"].as_str()).collect();
    tokens::head(&paths.iter().map(|path| format!("- {path}\n")).collect::<String>(), budget).to_owned()
}

/// The user's standing rules, and the errors with their fixes, as notes of one line each.
pub fn lessons(material: &Material) -> Vec<String> {
    let words = material.history.iter().filter_map(Original::user_words).flat_map(str::lines);
    words.filter(|line| line.to_lowercase().contains("never")).map(str::to_owned).collect()
}
