//! Section 6: the user's own words.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::digest::Digest;
use super::page::{self, Page};
use super::rules::Rule;
use super::{earlier, excerpt, pasted};
use crate::conversation::MessageId;
use crate::summary::secrets;
use crate::text::counted;

/// A message up to this length is quoted whole or not at all.
const SHORT_CHARS: usize = 400;
/// What a long message keeps when room is scarce.
const BRIEF_BYTES: usize = 360;
/// The opening messages set the task and its terms, in whatever language.
const OPENING_MESSAGES: usize = 3;
const LATEST_MESSAGES: usize = 3;
/// An old message shorter than this is a greeting or a nod.
const TELLING_BYTES: usize = 24;
const NOTICE_TOKENS: u64 = 45;

struct Quote<'a> {
    text: Cow<'a, str>,
    /// More than one where the user wrote the same again.
    ids: Vec<MessageId>,
    line: Option<String>,
    whole: bool,
}

struct Quotes<'a> {
    quotes: Vec<Quote<'a>>,
    page: Page,
}

/// Takes up to `usual` tokens, and up to `most` for short messages that no summary has covered yet.
pub fn write(digest: &Digest, rules: &[Rule], usual: u64, most: u64) -> String {
    let mut by_text: IndexMap<&str, Vec<MessageId>> = IndexMap::new();
    for request in digest.requests() {
        by_text.entry(request.text.trim()).or_default().push(request.id);
    }
    let latest = digest.requests().next_back().and_then(|request| by_text.get_index_of(request.text.trim()));
    let quotes =
        by_text.into_iter().map(|(text, ids)| Quote { text: secrets::mask(text), ids, line: None, whole: false });
    let mut all = Quotes { quotes: quotes.collect(), page: Page::new(most) };
    let count = all.quotes.len();
    let notice = if all.page.spend(NOTICE_TOKENS) { NOTICE_TOKENS } else { 0 };
    let newest_first = || (0..count).rev();

    if let Some(latest) = latest {
        all.quote_within(latest, if count == 1 { all.page.room() } else { most * 5 / 6 });
    }
    if count > 0 {
        all.quote_within(0, (usual / 3).min(all.page.room()));
    }
    all.page.part(most / 4, |page| earlier::quote_user_messages(digest, page));
    let matters = |quote: &Quote| digest.focus.names(&quote.text);
    let chosen: Vec<usize> =
        newest_first().filter(|index| matters(&all.quotes[*index])).take(LATEST_MESSAGES * 2).collect();
    for index in (0..count).take(OPENING_MESSAGES).chain(newest_first().take(LATEST_MESSAGES)).chain(chosen) {
        all.quote(index, BRIEF_BYTES, 0);
    }
    newest_first().take(LATEST_MESSAGES).for_each(|index| _ = all.quote(index, BRIEF_BYTES * 3, most / 2));
    let covered = digest.input.inherited.iter().map(|original| original.id).max().unwrap_or_default();
    for index in newest_first() {
        if all.quotes[index].is_short() && all.quotes[index].ids.last() > Some(&covered) {
            all.quote(index, BRIEF_BYTES, 0);
        }
    }
    let beyond_usual = most.saturating_sub(usual);
    let ruling: Vec<usize> =
        (0..count).filter(|index| rules.iter().take(100).any(|rule| rule.id == all.quotes[*index].ids[0])).collect();
    let telling: Vec<usize> = newest_first().filter(|index| all.quotes[*index].text.len() >= TELLING_BYTES).collect();
    for index in newest_first().take(LATEST_MESSAGES * 4).chain(ruling).chain(telling).chain(newest_first()) {
        all.quote(index, BRIEF_BYTES, beyond_usual);
    }
    for bytes in [BRIEF_BYTES * 4, usize::MAX] {
        newest_first().for_each(|index| _ = all.quote(index, bytes, beyond_usual));
    }
    all.page.refund(notice);
    all.finish()
}

impl Quote<'_> {
    fn is_short(&self) -> bool {
        self.text.chars().nth(SHORT_CHARS).is_none()
    }

    fn render(&self, bytes: usize) -> String {
        let again = match self.ids[..] {
            [_, last] => format!(", {last}"),
            [_, .., last] => format!(" ({} times, last {last})", self.ids.len()),
            _ => String::new(),
        };
        format!("- {}{again}: {}", self.ids[0], excerpt::block(&pasted::shorten(&self.text, bytes, self.ids[0])))
    }
}

impl Quotes<'_> {
    /// Quotes a message, or more of it, if that leaves `spare` tokens.
    fn quote(&mut self, index: usize, bytes: usize, spare: u64) -> bool {
        let bytes = if self.quotes[index].is_short() { usize::MAX } else { bytes };
        self.try_quote(index, bytes, self.page.room().saturating_sub(spare))
    }

    /// Quotes as much of a message as `budget` allows.
    fn quote_within(&mut self, index: usize, budget: u64) {
        let sizes = std::iter::successors(Some(budget as usize * 5), |bytes| Some(bytes * 4 / 5))
            .take_while(|bytes| *bytes >= 40);
        let budget = budget.min(self.page.room());
        let _ = self.try_quote(index, usize::MAX, budget)
            || sizes.into_iter().any(|bytes| self.try_quote(index, bytes, budget));
    }

    fn try_quote(&mut self, index: usize, bytes: usize, budget: u64) -> bool {
        const MOST_BYTES_PER_TOKEN: usize = 12;
        let quote = &mut self.quotes[index];
        let present = quote.line.as_ref().map_or(0, String::len);
        if quote.whole || bytes.min(quote.text.len()).saturating_sub(present) >= budget as usize * MOST_BYTES_PER_TOKEN
        {
            return quote.whole;
        }
        let line = quote.render(bytes);
        let whole = bytes >= quote.text.len();
        let extra = page::cost(&line).saturating_sub(quote.line.as_deref().map_or(0, page::cost));
        let fits = (whole || line.len() > present) && extra <= budget && self.page.spend(extra);
        if fits {
            (quote.line, quote.whole) = (Some(line), whole);
        }
        fits
    }

    fn finish(mut self) -> String {
        let left_out: Vec<MessageId> =
            self.quotes.iter().filter(|quote| quote.line.is_none()).map(|quote| quote.ids[0]).collect();
        self.quotes.into_iter().filter_map(|quote| quote.line).for_each(|line| self.page.place(line));
        let which = match left_out[..] {
            [] => return self.page.finish(),
            [first, _, _, _, _, .., last] => format!("between {first} and {last}"),
            _ => left_out.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        };
        self.page.add(format!(
            "({} left out, {which}. Recall them by id or by search.)",
            counted(left_out.len(), "message")
        ));
        self.page.finish()
    }
}
