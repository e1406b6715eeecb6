//! Forks that share their past, against a model in which each has a copy of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use serde_json::json;

use super::{ConversationKey, ConversationRow, Store};
use crate::conversation::{EntryBatch, LogEntry, MessageId, OriginalMessage};
use crate::format::{Format, Message};

#[derive(Clone, Default)]
struct Past {
    titles: Vec<String>,
    messages: BTreeMap<u32, String>,
}

fn original(id: u32, text: &str) -> OriginalMessage {
    let message = Message::new(Format::Openai, &json!({"role": "user", "content": text})).unwrap();
    OriginalMessage::new(MessageId::new(id), Arc::new(message))
}

/// Stores a fork of `parent`, which drops an entry and changes a message now and then.
fn fork(
    store: &Store,
    parent: Option<&(ConversationRow, Past)>,
    random: &mut fastrand::Rng,
) -> (ConversationRow, Past) {
    let mut past = parent.map(|(_, past)| past.clone()).unwrap_or_default();
    let mut batch = EntryBatch::default();
    let last_id = past.messages.keys().last().copied().unwrap_or(0);
    let changed = (1..=last_id).filter(|_| random.u8(..8) == 0).collect::<Vec<_>>();
    for id in changed.into_iter().chain(last_id + random.u32(1..3)..last_id + 6) {
        // Few texts, so that unrelated conversations have some in common too.
        let text = format!("text {}", random.u32(..200));
        batch.originals.push(original(id, &text));
        past.titles.push(text.clone());
        past.messages.insert(id, text);
    }
    past.titles.remove(random.usize(..past.titles.len()));
    batch.entries.extend(past.titles.iter().cloned().map(LogEntry::Title));
    batch.entries.push(LogEntry::Forked { written: Vec::new(), origin: None });
    let key = ConversationKey { workspace: "here".into(), name: random.u64(..).to_string() };
    let row = store.write(|transaction| {
        let row = transaction.create(&key)?;
        parent.map(|(parent, _)| transaction.copy_messages(*parent, row)).transpose()?;
        transaction.append(row, 0, 1, &batch).map(|()| row)
    });
    (row.unwrap(), past)
}

fn assert_whole(store: &Store, (row, past): &(ConversationRow, Past)) {
    let checked = store.read(|transaction| {
        let (mut titles, mut messages) = (Vec::new(), BTreeMap::new());
        let _ = transaction.entries(*row, 0, |stored| {
            if let LogEntry::Title(title) = stored.entry {
                titles.push(title);
            }
            ControlFlow::Continue(())
        })?;
        transaction.each_view(*row, Format::Openai, |id, view| {
            assert!(messages.insert(id.0, view.text.clone()).is_none());
        })?;
        assert_eq!((&titles, &messages), (&past.titles, &past.messages));
        for id in 0..messages.len() as u32 * 2 {
            let found = transaction.original(*row, Format::Openai, MessageId::new(id))?;
            assert_eq!(found.as_ref().map(|found| &found.message.view.text), messages.get(&id));
        }
        Ok(())
    });
    checked.unwrap().unwrap();
}

/// The texts of a table's rows in order, with repeats.
fn stored_texts(store: &Store, query: &str) -> Vec<String> {
    let texts = store.read(|transaction| {
        Ok(transaction.connection.prepare(query)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    });
    texts.unwrap().unwrap()
}

#[test]
fn each_text_is_stored_once_and_goes_with_the_last_conversation_that_has_it() {
    let folder = tempfile::tempdir().unwrap();
    let (store, mut random) = (Store::new(folder.path()), fastrand::Rng::with_seed(1));
    let mut living: Vec<(ConversationRow, Past)> = Vec::new();
    for _ in 0..80 {
        if random.usize(..12) < living.len() {
            let (row, _) = living.remove(random.usize(..living.len()));
            store.write(|transaction| transaction.delete(row)).unwrap();
        } else {
            let parent = living.get(random.usize(..=living.len()));
            living.push(fork(&store, parent, &mut random));
        }
        living.iter().for_each(|conversation| assert_whole(&store, conversation));
        let messages: BTreeSet<String> = living.iter().flat_map(|(_, past)| past.messages.values().cloned()).collect();
        assert_eq!(
            stored_texts(&store, "SELECT json ->> 'content' FROM messages ORDER BY 1"),
            Vec::from_iter(messages)
        );
        let titles: BTreeSet<String> = living.iter().flat_map(|(_, past)| past.titles.clone()).collect();
        let query = "SELECT entry ->> 'title' AS title FROM entries WHERE title NOTNULL ORDER BY 1";
        assert_eq!(stored_texts(&store, query), Vec::from_iter(titles));
    }
}
