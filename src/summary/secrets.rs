//! Masks secrets of well-known shapes. It cannot find a secret that looks like a word.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

pub const MASK: &str = "[redacted]";

/// A pattern whose group `secret` is masked if `confirm` agrees. Lengths are left to `confirm`,
/// because counted repetitions make a pattern slow to compile.
struct Shape {
    pattern: Regex,
    confirm: fn(&Found) -> bool,
}

struct Found<'a> {
    before: &'a str,
    secret: &'a str,
    after: &'a str,
    groups: &'a Captures<'a>,
}

static SHAPES: LazyLock<[Shape; 5]> = LazyLock::new(|| {
    let shape = |source: &str, confirm| Shape { pattern: pattern(source), confirm };
    [
        // A key whose end was cut off is still a key, so the closing line is optional.
        shape(
            concat!(
                r"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
                r"(?<secret>(?:[\w\s+/=\\:,.|]|-\w|(?u:→))+)",
            ),
            |found| longest_run(found.secret) >= 16,
        ),
        shape(
            concat!(
                r"(?-u)(?<secret>(?:sk-|[rs]k_live_|[rs]k_test_|whsec_|gh[oprsu]_|github_pat_|glpat-|xox[abeprs]-",
                r"|xapp-|xai-|gsk_|hf_|npm_|pypi-|dop_v1_|shpat_|AIza|GOCSPX-|ya29\.|AKIA|ASIA)[\w-]+",
                r"|(?:eyJ|SG\.)[\w-]+\.[\w-]+(?:\.[\w-]+)?|hooks\.slack\.com/services/[\w/]+)",
            ),
            |found| starts_word(found.before) && found.secret.len() >= 20 && looks_generated(found.secret),
        ),
        shape(r#"(?-u)://[\w.%+-]*:(?<secret>[!-~--[@/"'`]]+)@"#, |found| !is_placeholder(found.secret)),
        shape(r#"(?-u)(?:[Bb]earer|(?i:authorization)["':= ]+(?:Basic|[Tt]oken)) +(?<secret>[\w.~+/-]+=*)"#, |found| {
            found.secret.len() >= 12 && (looks_generated(found.secret) || found.secret.ends_with('='))
        }),
        shape(
            concat!(
                r"(?-u)(?<name>(?i:(?:api|access|secret|private|account)[_-]?key|secret|token|passw(?:or)?d))",
                r#"(?<sign>\\?["']?[ \t]*[:=][ \t]*)(?<quote>\\?["'])?(?<secret>[!-~--["'`\\,;&()\[\]{}<>]]+)"#,
            ),
            is_assigned_secret,
        ),
    ]
});

/// `text` with every secret replaced by [`MASK`]. Masking twice changes nothing more.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for shape in SHAPES.iter() {
        let secrets = shape.secrets(&text);
        if secrets.is_empty() {
            continue;
        }
        let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
        for secret in secrets {
            masked.extend([&text[copied..secret.start], MASK]);
            copied = secret.end;
        }
        masked.push_str(&text[copied..]);
        text = Cow::Owned(masked);
    }
    text
}

impl Shape {
    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        // Most texts have no match, and merely setting up the groups costs more than that search.
        if !self.pattern.is_match(text) {
            return Vec::new();
        }
        let confirmed = self.pattern.captures_iter(text).filter_map(|groups| {
            let start = groups.name("secret")?.start();
            let secret = groups.name("secret")?.as_str().trim_end();
            let end = start + secret.len();
            let found = Found { before: &text[..start], secret, after: &text[end..], groups: &groups };
            (self.confirm)(&found).then_some(start..end)
        });
        confirmed.collect()
    }
}

/// Tells `PASSWORD=hunter22` and `"token": "a81f…"` from `token = lexer.next` and `secret: Base64`.
fn is_assigned_secret(found: &Found) -> bool {
    let Found { secret, groups, .. } = *found;
    if secret.len() < 6 || is_placeholder(secret) || found.after.starts_with(['(', '[', '<']) {
        return false;
    }
    let name = &groups["name"];
    let environment = &groups["sign"] == "=" && !name.contains(|c: char| c.is_ascii_lowercase());
    let literal = environment || groups.name("quote").is_some();
    let mixed = secret.contains(|c: char| c.is_ascii_digit()) && secret.contains(|c: char| c.is_ascii_alphabetic());
    let ends_line = found.after.is_empty() || found.after.starts_with(['\r', '\n']);
    if name.starts_with(['p', 'P']) && name.ends_with(['d', 'D']) {
        return environment || (mixed && (literal || (ends_line && !secret.contains('.'))));
    }
    mixed && if literal { secret.len() >= 12 } else { secret.len() >= 16 && digit_groups(secret) >= 2 }
}

/// A variable, a path or a row of stars where a secret would stand.
fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '%', '<', '{', '[', '*', '~', '.', '=', ':']) || value.starts_with("process.env")
}

/// Also after an escape such as `\n` or `%3D`, which ends in a letter.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// Unlike names such as `npm_config_cache_folder` and `sk-learn-pipeline-demo`.
fn looks_generated(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    longest_run(text) >= 16 || digit_groups(text) >= 3 || digits >= 8
}

fn longest_run(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0)
}

fn digit_groups(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).count()
}

#[cfg(test)]
mod tests {
    use super::mask;

    const BODY: &str = "q7Zr2LmX9vTb4KpW8nYc3HdF";

    #[test]
    fn keys_are_masked_wherever_they_stand() {
        for prefix in ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "xoxb-", "AIza", "AKIA", "hf_"] {
            for (before, after) in [("", ""), ("키는 ", "입니다"), ("\"a\\n", "\""), ("?key%3D", "&x"), ("(", ").")]
            {
                assert_eq!(mask(&format!("{before}{prefix}{BODY}{after}")), format!("{before}[redacted]{after}"));
            }
        }
    }

    #[test]
    fn only_the_secret_goes_and_a_second_masking_changes_nothing() {
        for template in [
            "Authorization: Bearer @",
            "curl -H 'authorization: Basic @' x",
            "postgres://app:@@db/main",
            "export AWS_SECRET_ACCESS_KEY=@\nls",
            "{\"apiKey\": \"@\", \"n\": 1}",
            "{\\\"client_secret\\\":\\\"@\\\"}",
            "db:\r\n  password: @\r\n",
            "https://host/x?access_token=@&page=2",
        ] {
            let expected = template.replacen('@', "[redacted]", 1);
            assert_eq!(mask(&template.replacen('@', BODY, 1)), expected);
            assert_eq!(mask(&expected), expected);
        }
        assert_eq!(mask("DB_PASSWORD=swordfish"), "DB_PASSWORD=[redacted]");
        assert_eq!(mask(&format!("jwt eyJ{BODY}.eyJ{BODY}.{BODY} ok")), "jwt [redacted] ok");
    }

    #[test]
    fn a_private_key_is_masked_with_or_without_its_end() {
        let (begin, end) = (concat!("-----BEGIN RSA ", "PRIVATE KEY-----"), "-----END RSA PRIVATE KEY-----");
        let whole = format!("{begin}\n     2→{BODY}\n     3→{BODY}==\n{end}\nnext");
        assert_eq!(mask(&whole), format!("{begin}[redacted]\n{end}\nnext"));
        assert_eq!(mask(&format!("{begin}\\n{BODY}")), format!("{begin}[redacted]"));
    }

    #[test]
    fn code_and_prose_stay() {
        for text in [
            "let token = lexer.next_token();",
            "token: Uint8Array",
            "secret: Base64EncodedString,",
            "if password == other_password2 {",
            "const apiKey = process.env.OPENAI_API_KEY_2;",
            "API_KEY=$OPENAI_API_KEY_V2 PASSWORD=${DB_PASSWORD}",
            "password = hash_sha256(input)",
            "\"password\": \"Password\"",
            "max_token=1000000000000000",
            "npm_config_cache_folder and sk-learn-pipeline-demo and hf_hub_download_with_retry",
            "task-0123456789abcdef0123456789abcdef",
            "Bearer authentication is required",
            "http://localhost:8080/a@b and ssh://git@host:22/x and mysql://root:${PASS}@db",
            "commit 347abb4f0c1d2e3a4b5c6d7e8f9a0b1c2d3e4f5a",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
