//! Section 3: the files that were changed and read, with the names that belong to each.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::digest::Digest;
use super::excerpt;
use super::names::{Name, Owner};
use super::outcome::Outcome;
use super::page::{Page, cost};
use super::shell::Touch;
use crate::conversation::MessageId;
use crate::text::counted;
use crate::tokens;

const PATH_BYTES: usize = 300;
const NOTE_BYTES: usize = 130;
const MOST_NOTES: usize = 6;
/// Older changed files share their folder's line, unless a name needs them on their own.
const MOST_LINES: usize = 12;
/// A name without a file says little, and neither does a file that only a search showed.
const MOST_LOOSE_NAMES: usize = 40;
const MOST_SEARCHED_FILES: usize = 4;
/// For the headings, and for saying how many files were left out.
const FRAME_TOKENS: u64 = 45;

#[derive(Default)]
struct File<'a> {
    change: Option<Touch>,
    changes: usize,
    was_read: bool,
    /// The action of the last change, or else of the last read.
    last: usize,
    id: MessageId,
    shown: Shown,
    note: Option<String>,
    defines: Vec<&'a str>,
    uses: Vec<&'a str>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Shown {
    #[default]
    No,
    /// By its name, in the line of its folder.
    InFolder,
    OnItsLine,
}

struct Listing<'a> {
    files: IndexMap<&'a str, File<'a>>,
    folders: FxHashSet<(bool, &'a str)>,
    /// Names that belong to no file, and names of files that were not opened.
    loose: [Vec<&'a str>; 2],
    page: Page,
}

/// `told` is the rest of the summary: a name that stands there needs no room here.
pub fn write(digest: &Digest, names: &[Name], told: &str, budget: u64) -> String {
    let mut listing = Listing {
        files: touched(digest),
        folders: FxHashSet::default(),
        loose: Default::default(),
        page: Page::new(budget),
    };
    let frame = if listing.page.spend(FRAME_TOKENS) { FRAME_TOKENS } else { 0 };
    let mut paths: Vec<&str> = listing.files.keys().copied().collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse((digest.focus.names(path), listing.files[path].last)));
    let (changed, read): (Vec<&str>, Vec<&str>) = paths.iter().partition(|path| listing.files[*path].change.is_some());

    changed.iter().for_each(|path| listing.show_in_folder(path, 0));
    read.iter().for_each(|path| listing.show_in_folder(path, listing.page.room().min(budget * 3 / 4)));
    let spare = listing.page.room() * 2 / 3;
    let (removed, present): (Vec<&str>, Vec<&str>) =
        changed.iter().partition(|path| listing.files[*path].change == Some(Touch::Deleted));
    removed
        .iter()
        .take(MOST_LINES / 2)
        .chain(present.iter().take(MOST_LINES))
        .for_each(|path| _ = listing.show_on_line(path, spare));
    changed.iter().take(MOST_NOTES).for_each(|path| listing.add_note(digest, path, spare));
    let told: FxHashSet<&str> =
        told.split(|c: char| !(c.is_alphanumeric() || "_-.".contains(c))).map(|word| word.trim_matches('.')).collect();
    let listed: FxHashSet<&str> =
        paths.iter().filter(|path| listing.files[*path].shown != Shown::No).map(|path| split(path).1).collect();
    let spare = if read.iter().any(|path| listing.files[path].shown == Shown::No) { budget / 20 } else { 0 };
    for name in names
        .iter()
        .filter(|name| !listed.contains(name.text.as_str()) && (name.defined || !told.contains(name.text.as_str())))
    {
        listing.add_name(name, spare);
    }
    read.iter().for_each(|path| listing.show_in_folder(path, 0));
    listing.page.refund(frame);
    listing.finish()
}

fn touched<'a>(digest: &'a Digest) -> IndexMap<&'a str, File<'a>> {
    let mut files: IndexMap<&str, File> = IndexMap::new();
    for (index, action) in
        digest.actions().iter().enumerate().filter(|(_, action)| action.outcome == Outcome::Succeeded)
    {
        for (path, touch) in &action.files {
            let file = files.entry(path).or_default();
            if *touch != Touch::Read {
                // A file that was written and then edited is still new.
                let is_new = *touch == Touch::Edited && file.change == Some(Touch::Written);
                file.change = Some(if is_new {
                    Touch::Written
                } else if *touch == Touch::Written && file.was_read {
                    Touch::Edited
                } else {
                    *touch
                });
                (file.changes, file.last, file.id) = (file.changes + 1, index, action.id);
            } else if file.change.is_none() {
                (file.was_read, file.last, file.id) = (true, index, action.result_id);
            }
        }
    }
    files
}

fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1))
}

impl File<'_> {
    fn head(&self, path: &str) -> String {
        let what = match (self.change, self.changes) {
            (Some(Touch::Deleted), _) => "removed, ".to_owned(),
            (Some(Touch::Written), 1) => "written, ".to_owned(),
            (Some(Touch::Written), changes) => format!("written and edited {}×, ", changes - 1),
            (Some(_), changes) => format!("edited {changes}×, "),
            (None, _) if self.id == MessageId::default() => {
                return format!("- {} (found by search)", excerpt::line(path, PATH_BYTES));
            }
            (None, _) => String::new(),
        };
        format!("- {} ({what}{})", excerpt::line(path, PATH_BYTES), self.id)
    }

    fn line(&self, path: &str) -> String {
        let list =
            |label: &str, names: &[&str]| (!names.is_empty()).then(|| format!("\n  {label}: {}", names.join(" ")));
        [Some(self.head(path)), self.note.clone(), list("defines", &self.defines), list("uses", &self.uses)]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl<'a> Listing<'a> {
    fn spend(&mut self, tokens: u64, spare: u64) -> bool {
        self.page.room() >= tokens + spare && self.page.spend(tokens)
    }

    fn show_in_folder(&mut self, path: &'a str, spare: u64) {
        let (folder, name) = split(path);
        let group = (self.files[path].change.is_some(), folder);
        let opening = || if self.folders.contains(&group) { 0 } else { cost(folder) + 2 };
        if self.files[path].shown == Shown::No && self.page.room() > spare && self.spend(opening() + cost(name), spare)
        {
            self.folders.insert(group);
            self.files[path].shown = Shown::InFolder;
        }
    }

    fn show_on_line(&mut self, path: &'a str, spare: u64) -> bool {
        let file = self.files.entry(path).or_default();
        let paid = match file.shown {
            Shown::OnItsLine => return true,
            Shown::InFolder => cost(split(path).1),
            Shown::No => 0,
        };
        let price = cost(&file.head(path)).saturating_sub(paid);
        let fits = self.spend(price, spare);
        if fits {
            self.files[path].shown = Shown::OnItsLine;
        }
        fits
    }

    /// What the assistant said it was about to do, at the last change.
    fn add_note(&mut self, digest: &Digest, path: &'a str, spare: u64) {
        let last = self.files[path].last;
        let remark = digest
            .remark_before(last)
            .filter(|remark| remark.after == last && self.files[path].shown == Shown::OnItsLine);
        let note = remark
            .map(|remark| format!(", last: \"{}\"", excerpt::gist(remark.text, NOTE_BYTES).trim_end_matches(':')));
        self.files[path].note = note.filter(|note| self.spend(cost(note), spare));
    }

    fn may_list(&self, path: &str) -> bool {
        self.files.contains_key(path)
            || self.files.values().filter(|file| file.id == MessageId::default()).count() < MOST_SEARCHED_FILES
    }

    fn add_name(&mut self, name: &'a Name, spare: u64) {
        const LABEL_TOKENS: u64 = 4;
        if self.page.room() <= spare {
            return;
        }
        let price = tokens::count(&format!(" {}", name.text));
        let (room, spare) = (self.page.room(), spare + price + LABEL_TOKENS);
        let (list, label) = match &name.owner {
            Owner::File(path) if self.may_list(path) && self.show_on_line(path, spare) => {
                let file = &mut self.files[path.as_str()];
                (if name.defined { &mut file.defines } else { &mut file.uses }, LABEL_TOKENS)
            }
            Owner::File(_) => return,
            _ if room < spare + LABEL_TOKENS * 2 => return,
            owner => (&mut self.loose[usize::from(*owner == Owner::Tree)], LABEL_TOKENS * 3),
        };
        let is_full = list.len() >= MOST_LOOSE_NAMES && !matches!(name.owner, Owner::File(_));
        if !is_full && self.page.spend(price + if list.is_empty() { label } else { 0 }) {
            list.push(&name.text);
        }
    }

    fn finish(mut self) -> String {
        self.files.sort_by(|_, a, _, b| b.last.cmp(&a.last));
        for (changed, heading) in [(true, "Changed, latest first:"), (false, "Read:")] {
            let files = || self.files.iter().filter(|(_, file)| file.change.is_some() == changed);
            let mut lines: Vec<String> = files()
                .filter(|(_, file)| file.shown == Shown::OnItsLine)
                .map(|(path, file)| file.line(path))
                .collect();
            let mut folders: IndexMap<&str, Vec<&str>> = IndexMap::new();
            for (path, _) in files().filter(|(_, file)| file.shown == Shown::InFolder) {
                folders.entry(split(path).0).or_default().push(split(path).1);
            }
            lines.extend(folders.into_iter().map(|(folder, names)| {
                let names = if names.len() > 1 && !folder.is_empty() {
                    format!("{{{}}}", names.join(", "))
                } else {
                    names.join(", ")
                };
                format!("- {}", excerpt::line(&format!("{folder}{names}"), usize::MAX))
            }));
            if !lines.is_empty() {
                self.page.add(heading.to_owned());
            }
            lines.into_iter().for_each(|line| self.page.place(line));
        }
        for (label, names) in
            ["Names from commands and discussion", "Files mentioned or listed"].into_iter().zip(&self.loose)
        {
            if !names.is_empty() {
                self.page.place(format!("{label}: {}", names.join(" ")));
            }
        }
        let left_out =
            self.files.values().filter(|file| file.shown == Shown::No && file.id != MessageId::default()).count();
        if left_out > 0 {
            self.page.add(format!("({} left out; recall finds them by name.)", counted(left_out, "older file")));
        }
        self.page.finish()
    }
}
