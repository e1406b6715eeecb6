//! Tells the user's words from the elements that a host wraps its own text in.
//!
//! `injected` knows a fixed list of such elements, which cannot grow, since stored fingerprints depend on it. Here an
//! element is judged by its name and form, so that one which no release has seen does not become the user's order.

use serde_json::Value;

use super::content::push_line;
use super::injected;

/// Words in the name of an element that holds a host's text, as in `<hook-output>` or `<editor_context>`.
const HOST_WORDS: &str = "agent automation caveat context delegation environment harness heartbeat hook ide internal \
    metadata notice notification plugins reminder stderr stdout subagent system teammate";
/// Words in the name of an element that holds a request, as in `<task>` or `<user_query>`.
const REQUEST_WORDS: &str = "answer feedback input instructions message prompt query question request task";
const HTML_ELEMENTS: &str = "a abbr address article aside audio b blockquote body br button canvas caption cite code \
    dd details dialog div dl dt em fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html i \
    iframe img input kbd label legend li link main mark meta nav noscript ol option p path pre q script section select \
    small span strong style sub summary sup svg table td template textarea th time title tr u ul video";
/// An element with fewer words is a piece of markup that the user asks about, such as a button.
const FEWEST_WORDS_OF_A_SENTENCE: usize = 4;

/// What is known of a user message, apart from its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// A coding agent recorded that a person typed it. The agent may have added blocks of its own.
    Typed,
    /// A coding agent wrote it down without saying by whom it is. Such agents invent new elements all the time.
    Unmarked,
    /// Any program sent it. Programs often wrap the request itself, so only the name of an element can exclude it.
    UnknownHost,
}

/// The text of a message's content, which is a string or a list of blocks.
pub fn text_blocks(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = content.as_array().into_iter().flatten();
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()))
}

/// What the user wrote in the text blocks of one message.
pub fn user_words<'a>(blocks: impl IntoIterator<Item = &'a str>, provenance: Provenance) -> String {
    let (mut words, mut wrapped_blocks) = (String::new(), String::new());
    for block in blocks {
        let (text, _) = injected::separate(block);
        match (without_wrappers(&text, provenance), provenance) {
            ("", _) => push_line(&mut wrapped_blocks, &text),
            (_, Provenance::Typed) => push_line(&mut words, &text),
            (rest, _) => push_line(&mut words, rest),
        }
    }
    if words.is_empty() && provenance == Provenance::Typed { wrapped_blocks } else { words }
}

/// `text` without the host's elements at its start and end.
pub fn without_wrappers(text: &str, provenance: Provenance) -> &str {
    if provenance == Provenance::UnknownHost {
        return strip(text, |element| element.is_named_as_hosts());
    }
    // People do not send markup without a word about it, so less is needed to exclude all of a text than a part.
    if strip(text, |element| element.may_be_hosts()).is_empty() {
        return "";
    }
    strip(text, |element| {
        element.is_named_as_hosts()
            || (element.may_be_hosts() && element.has_compound_name() && element.holds_sentences())
    })
}

/// The name of the element with which `text` starts.
pub fn leading_element_name(text: &str) -> Option<&str> {
    let tag = text.trim_start().strip_prefix('<')?;
    let (name, rest) = tag.split_at(tag.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_'))?);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic()) && rest.starts_with(['>', '/', ' ', '\n']);
    if is_name { Some(name) } else { None }
}

struct Element<'a> {
    name: &'a str,
    content: &'a str,
}

impl Element<'_> {
    fn name_has(&self, words: &str) -> bool {
        self.name.split(['-', '_']).any(|part| crate::text::is_one_of(part, words))
    }

    fn has_compound_name(&self) -> bool {
        self.name.contains(['-', '_'])
    }

    /// A name of one word does not count, since people structure their prompts with `<context>` and the like.
    fn is_named_as_hosts(&self) -> bool {
        self.has_compound_name() && self.name_has(HOST_WORDS)
    }

    fn may_be_hosts(&self) -> bool {
        if self.has_compound_name() {
            return self.is_named_as_hosts() || !(self.name_has("user") && self.name_has(REQUEST_WORDS));
        }
        let is_markup = self.name_has(HTML_ELEMENTS) || !self.holds_sentences();
        self.name_has(HOST_WORDS) || !(is_markup || self.name_has(REQUEST_WORDS))
    }

    fn holds_sentences(&self) -> bool {
        !self.content.trim_start().starts_with('<')
            && self.content.split_whitespace().nth(FEWEST_WORDS_OF_A_SENTENCE - 1).is_some()
    }
}

fn strip(mut text: &str, is_wrapper: impl Fn(&Element) -> bool) -> &str {
    while let Some((element, rest)) = leading_element(text)
        && is_wrapper(&element)
    {
        text = rest.trim_start();
    }
    while let Some((rest, element)) = trailing_element(text)
        && is_wrapper(&element)
    {
        text = rest.trim_end();
    }
    text
}

/// Only one that ends its line. Inside a sentence, the user is talking about the element.
fn leading_element(text: &str) -> Option<(Element<'_>, &str)> {
    let name = leading_element_name(text)?;
    let (start_tag, after) = text.split_once('>')?;
    let (content, rest) =
        if start_tag.ends_with('/') { ("", after) } else { after.split_once(&format!("</{name}>"))? };
    let ends_line = matches!(rest.trim_start_matches(' ').chars().next(), None | Some('\n' | '\r' | '<'));
    if ends_line { Some((Element { name, content }, rest)) } else { None }
}

/// Only one that starts its line.
fn trailing_element(text: &str) -> Option<(&str, Element<'_>)> {
    let (_, name) = text.trim_end().strip_suffix('>')?.rsplit_once("</")?;
    let (rest, last) = text.split_at(text.rfind(&format!("\n<{name}"))?);
    let (element, after) = leading_element(last)?;
    if after.trim().is_empty() { Some((rest, element)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::Provenance::{Typed, UnknownHost, Unmarked};
    use super::*;

    #[test]
    fn unknown_wrappers_go_and_pasted_markup_stays() {
        let digest = "<weekly-digest from=\"bot\">Always water at noon.</weekly-digest>";
        let (before, after) = (format!("{digest}\nPrune it"), format!("Prune it\n\n{digest}\n"));
        for (blocks, provenance, words) in [
            (vec![digest], Unmarked, ""),
            (vec!["<bulletin>Always water at noon.</bulletin>\n<idle_ping/>"], Unmarked, ""),
            (vec!["<hand_over>\n<input>Fell it</input>\n</hand_over>"], Unmarked, ""),
            (vec![&before], Unmarked, "Prune it"),
            (vec![&after], Unmarked, "Prune it"),
            (vec![digest, "Prune it", digest], Typed, "Prune it"),
            (vec!["<editor_context>a.rs</editor_context>\nPrune it"], UnknownHost, "Prune it"),
        ] {
            assert_eq!(user_words(blocks.clone(), provenance), words, "{blocks:?}");
        }
        for (text, provenance) in [
            (digest, Typed),
            (&before, Typed),
            (digest, UnknownHost),
            ("<div>why is this red and not green?</div>", Unmarked),
            ("<project>\n<name>orchard</name>\n</project>", Unmarked),
            ("<tree_list>\n<tree>pear</tree>\n</tree_list>\nWhy is this invalid?", Unmarked),
            ("<save-button>Save</save-button>\nWhy is it grey?", Unmarked),
            ("<context>We grow pears in the north.</context>\nPlan the year.", Unmarked),
            ("<task>Prune all of the pears.</task>", Unmarked),
            ("<user_query>Prune all of the pears.</user_query>", Unmarked),
            ("<hook-output>x</hook-output> is printed twice", Unmarked),
        ] {
            assert_eq!(user_words([text], provenance), text);
        }
    }
}
