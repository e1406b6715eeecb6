//! The operations, each with random arguments.

use serde_json::{Value, json};

use super::host::Host;
use super::script::Line;

impl Host<'_> {
    fn with_lines(&self, mut messages: Vec<Value>, lines: &[Line]) -> Value {
        messages.extend(lines.iter().map(|line| line.value.clone()));
        let failed = lines.iter().flat_map(|line| &line.results).filter(|call| call.failed).map(|call| &call.id);
        json!({"format": self.model.format.name(), "messages": messages, "failedCalls": failed.collect::<Vec<_>>()})
    }

    pub fn append(&mut self, count: usize) {
        self.trace.0.push(format!("append {count}"));
        let lines: Vec<Line> = (0..count).map(|_| self.script.next()).collect();
        let appended = self.request("conversation/append", self.with_lines(Vec::new(), &lines));
        self.extend(appended["ids"].as_array().unwrap(), lines);
    }

    /// Sends the first `length` messages of the history, in one of the forms that a host may hold.
    pub fn sync(&mut self, length: usize) {
        let (mut ids, mut list): (Vec<String>, Vec<Value>) = self.held_list(length).into_iter().unzip();
        let dropped = self.model.rewind(length);
        if !dropped.is_empty() {
            self.count("rewind");
            let unfinished = dropped.iter().map(|entry| entry.line.clone()).chain(self.script.coming.clone());
            self.script.coming = unfinished.take_while(|line| !line.opens_turn).collect();
        }
        // What was dropped comes again as new, but not in the same list: there it would match.
        let count = if self.script.coming.is_empty() || dropped.is_empty() { self.random.usize(..4) } else { 0 };
        let lines: Vec<Line> = (0..count).map(|_| self.script.next()).collect();
        let prompt = (self.random.usize(..4) == 0).then(|| self.script.system_prompt());
        if let Some(line) = prompt.as_ref().or(self.model.system.as_ref().map(|entry| &entry.line)) {
            list.insert(0, line.value.clone());
        }
        self.trace.0.push(format!("sync {ids:?} and {count} more, dropping {}", dropped.len()));

        let synced = self.request("conversation/sync", self.with_lines(list, &lines));
        assert_eq!([&synced["appended"], &synced["rewound"]], [count + prompt.iter().len(), dropped.len()]);
        let given = synced["ids"].as_array().unwrap();
        if let Some(line) = prompt {
            self.model.system = Some(self.entry(&given[0], line));
        }
        ids.splice(..0, self.model.system.iter().map(|entry| entry.id.clone()));
        // Two summaries can be the same, and either id then names both.
        assert!(ids.iter().zip(given).all(|(id, given)| given == id || id.starts_with('c')), "{given:?}");
        self.extend(&given[ids.len()..], lines);
    }

    /// The originals, or a context that came back earlier and the originals since.
    fn held_list(&mut self, length: usize) -> Vec<(String, Value)> {
        let history = &self.model.history[..length];
        let (context, cut, ids) = match self.random.usize(..3) {
            0 => self.returned.last().cloned(),
            1 => self.random.choice(&self.returned).cloned(),
            _ => None,
        }
        .unwrap_or_default();
        let shared = ids.iter().zip(history).take_while(|(id, entry)| **id == entry.id).count();
        let (mut list, shared) = if shared >= cut { (context, shared) } else { (Vec::new(), 0) };
        list.retain(|(id, _)| !ids[shared..].contains(id));
        list.extend(history[shared..].iter().map(|entry| (entry.id.clone(), entry.line.value.clone())));
        list
    }

    pub fn rewind(&mut self) {
        let history = &self.model.history;
        let reach = self.random.choice([6, 20, usize::MAX]).unwrap();
        let length = self.random.usize(history.len().saturating_sub(reach).max(1)..=history.len());
        // A list that ends before or after one of these does not tell whether the host dropped it.
        let may_be_missing = |entry: &super::model::Entry| {
            let value = &entry.line.value;
            value["type"] == "reasoning"
                || value["stopReason"] == "aborted"
                || value["content"][0]["thinking"] == "Nothing but a thought."
        };
        if !history[length - 1..].iter().take(2).any(may_be_missing) {
            self.sync(length);
        }
    }

    pub fn compact(&mut self, preview: bool) {
        let keep = self.random.choice([0, 1, 100, 400, 1500, 20_000]).unwrap() * self.random.u64(1..3);
        let summary = self.random.choice([1, 300, 6000]).unwrap();
        self.trace.0.push(format!("compact, keeping {keep}, into {summary}, preview {preview}"));
        let params = json!({"keepRecentTokens": keep, "maxSummaryTokens": summary, "preview": preview});
        let outcome = self.request("compaction/run", params);
        match outcome["status"].as_str().unwrap() {
            "skipped" => assert!(outcome["reason"].is_string()),
            "preview" => self.previews.push(outcome),
            _ => {
                assert!(!preview && outcome["tokensAfter"].as_u64() < outcome["tokensBefore"].as_u64(), "{outcome}");
                let cut_before = self.model.opening().0;
                self.expect_summary(&outcome);
                if keep > 0 {
                    self.assert_unread_results_stay(cut_before);
                }
            }
        }
    }

    /// With `at_once` nothing has happened since the preview, so it cannot be stale.
    pub fn apply(&mut self, at_once: bool) {
        let Some(preview) = self.previews.pop() else { return };
        self.trace.0.push(format!("apply {}", preview["previewId"]));
        let body = self.random.bool().then(|| format!("{}\nKeep the tests green.", preview["body"].as_str().unwrap()));
        let response = self.response("compaction/apply", json!({"previewId": preview["previewId"], "body": body}));
        if response["error"]["data"]["kind"] == "stalePreview" && !at_once {
            return self.count("stale");
        }
        assert_eq!(response["result"]["summary"], body.map_or(preview["summary"].clone(), Value::from), "{response}");
        self.count("apply");
        self.expect_summary(&response["result"]);
    }

    fn expect_summary(&mut self, outcome: &Value) {
        let context = self.check();
        assert!(self.model.rewrites.iter().any(|rewrite| outcome["compactionId"] == rewrite.id));
        if context["ids"].as_array().unwrap().contains(&outcome["compactionId"]) {
            assert_eq!(context["usage"]["usedTokens"], outcome["tokensAfter"]);
        }
    }

    pub fn microcompact(&mut self) {
        let tools = self.random.choice([&["read"][..], &["bash"], &["read", "bash", "deploy"]]).unwrap();
        self.trace.0.push(format!("microcompact {tools:?}"));
        let cleared = self.request("compaction/microcompact", json!({"ageSecs": 0, "tools": tools}));
        let results = self.model.clearable(tools);
        let mut ids: Vec<&str> = results.iter().map(|(position, _)| &*self.model.history[*position].id).collect();
        ids.dedup();
        assert_eq!(cleared["cleared"], json!(ids));
        if let Some(id) = cleared["compactionId"].as_str() {
            self.claim(id);
            self.model.clear(id, results);
            self.count("micro");
        }
    }

    pub fn undo(&mut self) {
        let count = self.model.rewrites.len();
        let chosen = self.random.choice(0..count).filter(|_| self.random.usize(..3) == 0);
        let id = chosen.map(|index| self.model.rewrites[index].id.clone());
        self.trace.0.push(format!("undo {id:?}"));
        let undone = self.request("compaction/undo", json!({"compactionId": id}));
        assert_eq!(undone["undone"], json!(self.model.undo(chosen.unwrap_or(count.saturating_sub(1)))));
        if count > 0 {
            self.count("undo");
        }
    }
}
