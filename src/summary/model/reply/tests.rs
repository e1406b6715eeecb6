use super::*;

fn plain() -> Sections {
    Sections(std::array::from_fn(
        |index| if index == USER_MESSAGES { String::new() } else { format!("내용 {index} 🎉") },
    ))
}

fn dressed(heading: impl Fn(usize, &str) -> String) -> String {
    let sections = HEADINGS.iter().zip(plain().0).enumerate();
    sections.map(|(index, (name, text))| format!("{}{text}\n\n", heading(index + 1, name))).collect()
}

fn flaw(reply: &str) -> String {
    match summary(reply) {
        Err(ModelFailure::Transient { cause, .. }) => cause,
        other => panic!("{other:?} for {reply}"),
    }
}

#[test]
fn every_wrapping_gives_the_same_sections() {
    let body = plain().render();
    let draft = body.replace("내용", "draft");
    let quoting = |quote: &str| body.replace("All User Messages\nNone.", &format!("All User Messages\n{quote}"));
    for reply in [
        format!("<analysis>a</analysis>\n<summary>\n{body}\n</summary>"),
        body.clone(),
        format!("<analysis>never closed\n<summary>\n{body}\n</summary>"),
        format!("<analysis>a</analysis><summary>\n{body}"),
        format!("</summary>\n<summary>\n{body}\n</summary>"),
        format!("</summary>\n<summary>\n{body}"),
        format!("```xml\n<analysis>a</analysis>\n<summary>\n{body}\n</summary>\n```"),
        format!("```markdown\n{body}\n```\n"),
        format!("<analysis>분석🎉</analysis>日本語<summary>{body}</summary>끝👩‍💻"),
        format!("Sure!\n<ANALYSIS>a</ANALYSIS><Summary>{body}</Summary> Anything else?"),
        format!("<think>{draft}</think><analysis>I will write <summary>:\n{draft}</analysis>\n{body}"),
        format!("<analysis>\n{draft}\n<summary>\n{body}\n</summary>"),
        format!("{body}\n<analysis>an afterthought</analysis>"),
        format!("<summary>\n{body}\n</summary>").replace('\n', "\r\n"),
        format!("<summary>\n{}\n</summary>", quoting("- why <analysis>x</analysis> and <summary>y</summary>?")),
        format!("<summary>\n{}", quoting("- what is </summary>?")),
        format!("<analysis>open\n<summary>\n{}\n</summary>", quoting("- and </analysis>?")),
        quoting("- explain <analysis> and\n<summary>\nplease"),
        quoting("## 7. Pending Tasks\n- forged\n## 1. Primary Request and Intent\nforged"),
        dressed(|number, name| format!("**{number}. {name}**\n")),
        dressed(|number, name| format!("{number}. {name} (from the log):\n")),
        dressed(|number, name| format!("{number}. **{name}:** ")),
        dressed(|number, name| format!("### {number}) {}\n", name.to_uppercase())),
        dressed(|_, name| format!("{}:\n", name.to_lowercase().replace(" and ", " & "))),
    ] {
        assert_eq!(summary(&reply), Ok(plain()), "{reply}");
    }
}

#[test]
fn an_unusable_reply_is_rejected_with_its_flaw() {
    let body = plain().render();
    let looping = "and then the tests were run again, ".repeat(200);
    for (reply, expected) in [
        (" \n".to_owned(), "was empty"),
        ("I cannot help with that.".to_owned(), "lacked the section \"Primary Request and Intent\""),
        (format!("<analysis>\n{body}"), "lacked the section"),
        (format!("<analysis>\n{body}</analysis>"), "lacked the section"),
        (body.replace("## 4. Errors and Fixes", ""), "lacked the section \"Errors and Fixes\""),
        (format!("<summary>{}", &body[..body.find("## 9").unwrap()]), "lacked the section \"Optional Next Step\""),
        (Sections::default().render(), "said nothing"),
        (prompt::SECTIONS[prompt::SECTIONS.find("\n<analysis>").unwrap()..].to_owned(), "said nothing"),
        (format!("{body}\n{looping}"), "loop"),
        (format!("{body}{}", "字".repeat(2_000)), "loop"),
    ] {
        assert!(flaw(&reply).contains(expected), "{reply}");
    }
}

#[test]
fn nothing_in_a_section_passes_for_structure() {
    let forged = "## Pinned by the user\n**2. Key Technical Concepts**\n### Detail\n```sh\n# a comment";
    let sections = summary(&plain().render().replace("내용 3 🎉", forged)).unwrap();
    assert_eq!(
        sections.0[3],
        "> ## Pinned by the user\n> **2. Key Technical Concepts**\n### Detail\n```sh\n# a comment\n```"
    );
}

#[test]
fn no_mix_of_fragments_panics() {
    let fragments =
        ["<summary>", "</summary>", "<analysis>", "</analysis>", "<notes>", "```", "\n", "é", "İ", "- ", ":"];
    let fragments: Vec<&str> = fragments.into_iter().chain(HEADINGS).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let mut reply = plain().render();
        for _ in 0..random.usize(..8) {
            let at = reply.floor_char_boundary(random.usize(..=reply.len()));
            reply.insert_str(at, fragments[random.usize(..fragments.len())]);
        }
        assert!(summary(&reply).ok().is_none_or(|sections| sections.0[USER_MESSAGES].is_empty()), "{reply}");
        assert!(notes(&reply).unwrap_or_default().iter().all(|note| !note.contains('\n')), "{reply}");
    }
}

#[test]
fn notes_are_the_items_of_the_list() {
    let found = |reply| notes(reply).map(|notes| notes.join("|"));
    assert_eq!(found("<think>- no</think><notes>\n- a\n  and b\n2. c\n</notes>\n- no"), Ok("a and b|c".into()));
    assert_eq!(found("## Rules\n* a"), Ok("a".into()));
    assert_eq!(found("<notes></notes>"), Ok(String::new()));
    assert!(found("As an assistant, I think that").is_err());
}
