//! Section 1: what the user wants, and the rules that they set.

use super::digest::{Digest, Said, Turn};
use super::page::Page;
use super::rules::Rule;
use super::{excerpt, pasted};
use crate::summary::secrets;
use crate::text::counted;

/// A message shorter than this, such as "yes, go on", takes its meaning from what came before.
const BRIEF_BYTES: usize = 90;
const REQUEST_BYTES: usize = 320;

pub fn write(digest: &Digest, rules: &[Rule], budget: u64) -> String {
    let mut page = Page::new(budget);
    let requests: Vec<Said> = digest.requests().collect();
    let for_requests = if rules.is_empty() { budget } else { budget / 2 };
    page.part(for_requests, |page| {
        let Some((latest, before)) = requests.split_last() else { return };
        let label = match (digest.newer_request(), digest.turns.last().and_then(Turn::answer)) {
            (Some(newer), _) => {
                format!("The current request comes after this summary, from {newer} on. The one before")
            }
            (None, Some(_)) => "Latest request, answered".to_owned(),
            (None, None) => "Current request".to_owned(),
        };
        page.part(for_requests * 2 / 3, |page| quote(page, &label, latest));
        let substantial = before
            .iter()
            .rfind(|request| request.text.len() >= BRIEF_BYTES)
            .filter(|_| latest.text.len() < BRIEF_BYTES);
        if let Some(request) = substantial.filter(|request| request.id != before[0].id) {
            page.part(page.room() * 2 / 3, |page| quote(page, "The last longer message before it", request));
        }
        before.first().inspect(|first| quote(page, "The conversation began with", first));
    });

    write_rules(rules, &mut page);
    page.finish()
}

fn quote(page: &mut Page, label: &str, request: &Said) {
    let masked = secrets::mask(request.text);
    page.add_fitted(REQUEST_BYTES, |bytes| {
        format!(
            "{label} ({}): {}",
            request.id,
            excerpt::quoted(&pasted::shorten(&masked, bytes, request.id), bytes + 60)
        )
    });
}

/// Where not all fit, the oldest and the newest take turns.
fn write_rules(rules: &[Rule], page: &mut Page) {
    const NOTICE_TOKENS: u64 = 20;
    let from_both_ends = (0..rules.len()).map(|step| if step % 2 == 0 { step / 2 } else { rules.len() - 1 - step / 2 });
    let lines = from_both_ends.map(|index| (index, format!("- {} ({})", rules[index].text, rules[index].id)));
    let mut left_out = 0;
    page.part(page.room().saturating_sub(NOTICE_TOKENS), |page| {
        left_out = page.add_list(
            "Rules that the user stated outright (a later one wins; section 6 has their other wishes):",
            lines,
        );
    });
    if left_out > 0 {
        page.add(format!("({} left out; see section 6, or recall.)", counted(left_out, "rule")));
    }
}
