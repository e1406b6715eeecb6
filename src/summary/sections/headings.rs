//! The nine sections of a summary.

use crate::conversation::FACTS_LABEL;

pub const HEADINGS: [&str; 9] = [
    "Primary Request and Intent",
    "Key Technical Concepts",
    "Files and Code Sections",
    "Errors and Fixes",
    "Problem Solving",
    "All User Messages",
    "Pending Tasks",
    "Current Work",
    "Optional Next Step",
];

/// The text under each heading. An empty one reads "None."
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sections(pub [String; 9]);

impl Sections {
    pub fn render(&self) -> String {
        let sections = HEADINGS.iter().zip(&self.0).enumerate().map(|(index, (heading, text))| {
            let text = if text.trim().is_empty() { "None." } else { text.trim_end() };
            format!("## {}. {heading}\n{text}", index + 1)
        });
        sections.collect::<Vec<_>>().join("\n\n")
    }
}

/// A model's summary without what code put below the model's text. Code adds that anew from the originals,
/// so a model that retold it would only say it twice.
pub fn without_facts(summary: &str) -> String {
    let sections = summary.split("\n\n## ").map(|section| section.split(FACTS_LABEL).next().unwrap_or_default());
    sections.collect::<Vec<_>>().join("\n\n## ")
}
