//! Whose words a session holds.

use serde_json::json;

use crate::agents::test_support::users_messages;

#[test]
fn skills_attached_files_and_extensions_text_are_not_the_users() {
    let skill = "<skill name=\"graft\" location=\"/s/SKILL.md\">\nAlways seal the cut.\n</skill>";
    for (text, expected) in [
        (skill, &["/skill:graft"][..]),
        (&format!("{skill}\n\nthe pears"), &["/skill:graft the pears"]),
        ("<file name=\"/notes.md\">\nNever water.\n</file>\nPrune.", &["Prune."]),
        ("<loop-status>Always go on.</loop-status>", &[]),
    ] {
        let entry =
            json!({"type": "message", "message": {"role": "user", "content": [{"type": "text", "text": text}]}});
        assert_eq!(users_messages(&[entry]), expected);
    }
}
