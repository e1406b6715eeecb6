//! Checklists that the agent keeps in a Markdown file. The file is never opened: its text is
//! replayed from the agent's own writes and edits.

use indexmap::IndexMap;

use super::action::Action;
use super::shell::Touch;

const OPEN_BOXES: [&str; 2] = ["- [ ] ", "* [ ] "];

pub struct Checklist<'a> {
    pub path: &'a str,
    /// Each heading that has open boxes, with the first of them and their number.
    pub open: Vec<(String, String, usize)>,
}

/// The checklist that was last changed, if it has open items.
pub fn latest<'a>(actions: &'a [Action]) -> Option<Checklist<'a>> {
    let mut documents: IndexMap<&str, String> = IndexMap::new();
    for action in actions {
        for path in action.changes().filter(|path| path.ends_with(".md")) {
            // A change that cannot be replayed leaves the text unknown.
            let before = documents.shift_remove(path);
            documents.extend(replay(action, before).map(|text| (path, text)));
        }
    }
    documents
        .into_iter()
        .rev()
        .map(|(path, text)| Checklist { path, open: open_items(&text) })
        .find(|list| !list.open.is_empty())
}

fn replay(action: &Action, before: Option<String>) -> Option<String> {
    if let [(_, Touch::Written)] = action.files[..] {
        return action.field(&["content", "file_text"]).map(str::to_owned);
    }
    let arguments = &action.call.arguments;
    let edits = arguments["edits"].as_array().map_or(std::slice::from_ref(arguments), Vec::as_slice);
    edits.iter().try_fold(before?, |text, edit| {
        let field = |names: [&str; 3]| names.iter().find_map(|name| edit[name].as_str());
        let (old, new) = (field(["oldText", "old_string", "old_str"])?, field(["newText", "new_string", "new_str"])?);
        text.contains(old).then(|| text.replacen(old, new, 1))
    })
}

fn open_items(text: &str) -> Vec<(String, String, usize)> {
    let mut open: Vec<(String, String, usize)> = Vec::new();
    let mut heading = "";
    for line in super::excerpt::prose_lines(text) {
        if line.starts_with('#') {
            heading = line.trim_start_matches(['#', ' ']);
        } else if let Some(item) = OPEN_BOXES.iter().find_map(|mark| line.strip_prefix(mark)) {
            match open.last_mut().filter(|(last, ..)| last == heading) {
                Some((.., count)) => *count += 1,
                None => open.push((heading.to_owned(), item.to_owned(), 1)),
            }
        }
    }
    open
}
