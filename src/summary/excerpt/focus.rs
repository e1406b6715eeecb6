//! What the user's instructions name.

/// Words that tell how to summarise, not about what.
const FILLER: &str = "about all also and any are but detail details especially everything focus for from give include its keep \
    make mention more most not only please preserve remember summary sure that the their them this weight what when which with work";

pub struct Focus {
    terms: Vec<String>,
}

impl Focus {
    pub fn new(instructions: &str) -> Self {
        const MOST_TERMS: usize = 24;
        let words = instructions
            .split_whitespace()
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
        let telling = words
            .filter(|word| (3..=120).contains(&word.len()) && !FILLER.split_whitespace().any(|filler| filler == word));
        Self { terms: telling.take(MOST_TERMS).collect() }
    }

    pub fn names(&self, text: &str) -> bool {
        !self.terms.is_empty() && {
            let text = text.to_lowercase();
            self.terms.iter().any(|term| text.contains(term))
        }
    }
}
