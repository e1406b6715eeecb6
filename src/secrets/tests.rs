use std::collections::BTreeSet;
use std::path::Path;

use super::samples::samples;
use super::{MASK, find, mask, masked_line};

const BODY: &str = "q7Zr2LmX9vTb4KpW8nYc3HdF";

#[test]
fn nineteen_of_twenty_made_up_secrets_are_caught() {
    let all: Vec<_> = (0..70).flat_map(samples).collect();
    let missed: Vec<_> = all.iter().filter(|sample| sample.shows_in(&mask(&sample.text))).collect();
    for group in all.chunk_by(|a, b| a.group == b.group).map(|samples| samples[0].group).collect::<BTreeSet<_>>() {
        let count = all.iter().filter(|sample| sample.group == group).count();
        let caught = count - missed.iter().filter(|sample| sample.group == group).count();
        println!("{group}: {caught} of {count}");
    }
    println!("All: {} of {}", all.len() - missed.len(), all.len());
    let forms: BTreeSet<_> = missed.iter().map(|sample| sample.form).collect();
    assert!(missed.len() * 20 <= all.len(), "{forms:#?}");
}

#[test]
fn keys_are_masked_wherever_they_stand() {
    for prefix in ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "xoxb-", "AIza", "AKIA", "hf_"] {
        for (before, after) in [("", ""), ("키는 ", "입니다"), ("\"a\\n", "\""), ("?key%3D", "&x=1"), ("(", ").")]
        {
            assert_eq!(mask(&format!("{before}{prefix}{BODY}{after}")), format!("{before}{MASK}{after}"));
        }
    }
}

#[test]
fn only_the_secret_goes() {
    for template in [
        "Authorization: Bearer §",
        "curl -H 'authorization: Basic §' x",
        "curl -u admin:§ https://host/x",
        "mysql -u root -p§ shop",
        "deploy --password § --verbose",
        "postgres://app:§@db/main",
        "Server=db;Password=§;Encrypt=true",
        "export AWS_SECRET_ACCESS_KEY=§\nls",
        "\u{feff}DB_PASS=§\r\nDB_USER=app\r\n",
        "{\"apiKey\": \"§\", \"n\": 1}",
        "{\\\"client_secret\\\":\\\"§\\\"}",
        "db:\r\n  password: §\r\n",
        "- name: DB_PASSWORD\r\n  value: §\r\n",
        "https://host/x?access_token=§&page=2",
        "The password is §. Log in with it.",
    ] {
        for secret in [BODY, "Tr0ub4dor-and-3"] {
            assert_eq!(mask(&template.replace('§', secret)), template.replace('§', MASK));
        }
    }
}

#[test]
fn a_second_masking_changes_nothing() {
    for sample in (0..7).flat_map(samples) {
        let masked = mask(&sample.text);
        assert_eq!(mask(&masked), masked);
    }
}

#[test]
fn a_private_key_is_masked_with_or_without_its_end() {
    let (begin, end) = (concat!("-----BEGIN RSA ", "PRIVATE KEY-----"), "-----END RSA PRIVATE KEY-----");
    let whole = format!("{begin}\n     2→{BODY}\n     3→{BODY}==\n{end}\nnext");
    assert_eq!(mask(&whole), format!("{begin}{MASK}\n{end}\nnext"));
    assert_eq!(mask(&format!("{begin}\\n{BODY}")), format!("{begin}{MASK}"));
}

#[test]
fn a_line_is_masked_before_it_is_cut() {
    let text = format!("  Connect to\npostgres://app:{BODY}@db now");
    assert!((0..text.len()).all(|bytes| !masked_line(&text, bytes).contains("q7")));
    assert_eq!(masked_line(&text, 80), "Connect to postgres://app:[redacted]@db now");
}

#[test]
fn code_prose_hashes_and_ids_stay() {
    let changed: Vec<_> = include_str!("harmless.txt").lines().filter(|line| mask(line) != *line).map(mask).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn pieces_of_secrets_in_any_order_cause_no_panic() {
    let samples = samples(0);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut text = String::new();
        for _ in 0..3 {
            let sample = &samples[random.usize(..samples.len())].text;
            let [start, end] = [(); 2].map(|()| sample.floor_char_boundary(random.usize(..=sample.len())));
            text += &sample[if start < end { start..end } else { 0..start }];
            text += ["", "", "é", "→", "\n", "\"", "\\"][random.usize(..7)];
        }
        assert!(find(&text).iter().all(|secret| !secret.is_empty() && text.get(secret.clone()).is_some()), "{text}");
    }
}

/// With `--nocapture` it prints each line that is changed, for a reader to judge.
#[test]
#[ignore = "needs COMPACTION_LS_CORPUS"]
fn few_lines_of_real_transcripts_are_changed() {
    let folder = std::env::var_os("COMPACTION_LS_CORPUS").unwrap();
    let (mut lines, mut changed) = (BTreeSet::new(), BTreeSet::new());
    for entry in Path::new(&folder).read_dir().unwrap() {
        let Ok(file) = std::fs::read_to_string(entry.unwrap().path()) else { continue };
        for record in serde_json::Deserializer::from_str(&file).into_iter().map_while(Result::ok) {
            for text in conversation_text(&record) {
                lines.extend(text.lines().map(str::to_owned));
                let masked = mask(text);
                let is_new = |line: &&str| line.contains(MASK) && !text.contains(line);
                changed.extend(masked.lines().filter(is_new).map(|line| crate::text::head(line, 200).to_owned()));
            }
        }
    }
    println!("{changed:#?}\n{} of {} different lines", changed.len(), lines.len());
    assert!(lines.len() > 1_000 && changed.len() * 1_000 < lines.len());
}

/// Pictures and signatures are long runs of base64, and are never quoted.
fn conversation_text(record: &serde_json::Value) -> impl Iterator<Item = &str> {
    crate::json::strings(record).into_iter().filter(|text| text.len() < 200 || text.contains([' ', '\n']))
}
