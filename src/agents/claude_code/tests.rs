//! Whose words a session holds, and which of its records are new messages.

use serde_json::{Value, json};

use crate::agents::test_support::{read_branch, users_messages};
use crate::conversation::BranchStep;

/// Chains the records that have no `uuid` field yet. A `uuid` of `null` keeps a record out of the chain.
fn chained(records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut parent = Value::Null;
    let chain = |(index, mut record): (usize, Value)| {
        if record.get("uuid") != Some(&Value::Null) {
            let fields = record.as_object_mut().unwrap();
            fields.entry("parentUuid").or_insert(parent.clone());
            fields.entry("timestamp").or_insert(format!("2026-03-02T09:00:{index:02}Z").into());
            parent = fields.entry("uuid").or_insert(index.to_string().into()).clone();
        }
        record
    };
    records.into_iter().enumerate().map(chain).collect()
}

fn with(mut record: Value, fields: Value) -> Value {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

fn user(text: &str) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": text}})
}

fn reply(text: &str) -> Value {
    json!({"type": "assistant", "message": {"id": text, "role": "assistant", "content": text}})
}

fn call(id: &str) -> Value {
    let content = json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {}}]);
    json!({"type": "assistant", "message": {"id": id, "role": "assistant", "content": content}})
}

fn result(id: &str) -> Value {
    let content = json!([{"type": "tool_result", "tool_use_id": id, "content": format!("result {id}")}]);
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

fn queue(operation: &str, content: Option<&str>) -> Value {
    json!({"type": "queue-operation", "uuid": null, "operation": operation, "content": content})
}

fn queued_attachment(prompt: &str) -> Value {
    json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}})
}

fn outline(records: &[Value]) -> Vec<String> {
    let line = |step: &BranchStep| match step {
        BranchStep::Message(original) => original.message.view.full_text(),
        BranchStep::OutOfContext(original) => format!("lost: {}", original.message.view.full_text()),
        BranchStep::Compacted { opening, kept } => {
            let kept: Vec<String> = kept.iter().map(ToString::to_string).collect();
            format!("{} + {}", opening[0].message.view.text, kept.join(" "))
        }
        BranchStep::Report(_) => "report".to_owned(),
        BranchStep::ResultsCleared(_) => "results cleared".to_owned(),
    };
    read_branch(records).steps.iter().map(line).collect()
}

#[test]
fn a_slash_command_is_a_request_if_the_model_is_asked_to_act_on_it() {
    let prompt =
        |name| user(&format!("<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"));
    let local =
        |name, words| user(&format!("<command-name>/{name}</command-name>\n<command-args>{words}</command-args>"));
    let expansion = || with(user("Pick the ripe fruit."), json!({"isMeta": true}));
    let output = || user("<local-command-stdout>Done.</local-command-stdout>");
    for (records, expected) in [
        (vec![prompt("harvest")], &["/harvest"][..]),
        (vec![prompt("harvest"), expansion(), reply("Picked.")], &["/harvest"]),
        (vec![local("harvest", ""), expansion()], &["/harvest"]),
        (vec![local("plan", "a hedge"), output(), reply("Planning.")], &["/plan a hedge"]),
        (vec![local("compact", "keep the dates"), output(), reply("Going on.")], &[]),
        (vec![local("rename", "pears")], &[]),
        (vec![local("wallpaper", ""), output(), reply("Going on.")], &[]),
        (vec![local("wallpaper", "green"), output(), expansion(), user("Prune."), reply("Pruned.")], &["Prune."]),
    ] {
        assert_eq!(users_messages(&chained(records)), expected);
    }
}

#[test]
fn text_of_hooks_teammates_and_unknown_wrappers_is_not_the_users() {
    let order = "Always burn the cuttings.";
    for record in [
        user(&format!("<teammate-message teammate_id=\"a\">\n</teammate-message>\n{order}\n</teammate-message>")),
        user(&format!("<task-notification>done</task-notification>\n{order}")),
        user(&format!("Stop hook feedback:\n{order}")),
        user(&format!("Another Claude session sent a message:\n{order}")),
        user(&format!("<almanac-entry day=\"3\">{order}</almanac-entry>")),
        with(user(order), json!({"origin": {"kind": "channel"}})),
        with(user(order), json!({"promptSource": "system"})),
        with(user(order), json!({"rowSource": "hook"})),
        queued_attachment(&format!("<teammate-message>{order}</teammate-message>")),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "task-notification", "prompt": order}}),
    ] {
        let records = chained([user("Prune."), reply("Pruned."), record]);
        assert_eq!(users_messages(&records), ["Prune."], "{}", records[2]);
        assert!(outline(&records)[2].contains(order));
    }
    let markup = "<almanac-entry>Sow beans after the frost.</almanac-entry>";
    assert_eq!(users_messages(&chained([with(user(markup), json!({"origin": {"kind": "human"}}))])), [markup]);
}

#[test]
fn text_beside_a_result_is_judged_like_any_other() {
    for (text, expected) in
        [("Tool loaded.", &["Prune."][..]), ("Use the small saw.", &["Prune.", "Use the small saw."])]
    {
        let mut answer = result("a");
        answer["message"]["content"].as_array_mut().unwrap().push(json!({"type": "text", "text": text}));
        assert_eq!(users_messages(&chained([user("Prune."), call("a"), answer])), expected);
    }
}

#[test]
fn what_is_typed_during_a_turn_stands_once_and_in_its_place() {
    let words = "Spare the quince.";
    let (enqueue, remove) = (|| queue("enqueue", Some(words)), || queue("remove", None));
    let absorbed = with(queue("remove", Some(words)), json!({"reason": "absorbed_mid_turn"}));
    let unchained = || with(queued_attachment(words), json!({"uuid": null}));
    for middle in [
        vec![enqueue(), remove(), result("a")],
        vec![enqueue(), result("a"), absorbed],
        vec![enqueue(), remove(), result("a"), queued_attachment(words)],
        vec![enqueue(), result("a"), queued_attachment(words), remove()],
        vec![queue("enqueue", Some("[Pasted text #1]")), remove(), result("a"), queued_attachment(words)],
        vec![enqueue(), remove(), result("a"), user(words)],
        vec![enqueue(), result("a"), queue("dequeue", None), user(words)],
        vec![result("a"), unchained()],
        vec![enqueue(), remove(), result("a"), unchained()],
        vec![queue("enqueue", Some("Fell it.")), queue("popAll", Some("Fell it.")), enqueue(), remove(), result("a")],
    ] {
        let records = chained([vec![user("Prune."), call("a")], middle, vec![reply("Pruned.")]].concat());
        assert_eq!(outline(&records), ["Prune.", "Bash", "result a", words, "Pruned."], "{records:?}");
        assert_eq!(users_messages(&records), ["Prune.", words]);
    }
}

#[test]
fn what_never_left_the_queue_for_the_model_is_no_message() {
    let enqueue = || queue("enqueue", Some("Fell it."));
    for middle in [
        vec![enqueue()],
        vec![enqueue(), queue("popAll", None), queue("remove", None)],
        vec![enqueue(), with(queue("remove", Some("Fell it.")), json!({"reason": "cancelled"}))],
        vec![queue("enqueue", Some("/model small")), queue("remove", None)],
    ] {
        assert_eq!(users_messages(&chained([vec![user("Prune."), call("a")], middle].concat())), ["Prune."]);
    }
    let after_a_restart = [user("Go on."), call("b"), queue("enqueue", Some("Slowly.")), queue("remove", None)];
    let records = chained([user("Prune."), call("a"), enqueue()].into_iter().chain(after_a_restart));
    assert_eq!(users_messages(&records), ["Prune.", "Go on.", "Slowly."]);
}

#[test]
fn history_that_a_progress_record_cuts_off_is_kept_but_a_rewound_turn_is_not() {
    let records = chained([
        user("Prune."),
        call("a"),
        json!({"type": "progress", "uuid": "progress"}),
        with(result("a"), json!({"parentUuid": "1"})),
        reply("Pruned."),
        with(user("Fell it."), json!({"parentUuid": "progress"})),
        reply("Felled."),
        with(user("Water it."), json!({"parentUuid": "progress"})),
    ]);
    assert_eq!(outline(&records), ["Prune.", "Bash", "result a", "lost: Pruned.", "Water it."]);
}

#[test]
fn a_result_that_was_written_before_its_call_answers_it() {
    let hook = json!({"type": "attachment", "rendered": [{"content": "Hook ran."}]});
    let in_order = chained([user("Prune."), call("a"), result("a"), call("b"), result("b"), hook, reply("Pruned.")]);
    for order in [[0, 2, 1, 4, 3, 5, 6], [0, 1, 2, 4, 5, 3, 6], [0, 2, 4, 1, 3, 5, 6]] {
        assert_eq!(outline(&order.map(|index| in_order[index].clone())), outline(&in_order), "{order:?}");
    }
}

#[test]
fn the_records_that_a_mod_keeps_are_no_new_messages() {
    let start = chained([user("Prune."), reply("Pruned."), user("Water."), call("a"), result("a"), reply("Watered.")]);
    for names_originals in [true, false] {
        let mut records = start.clone();
        for round in ["first", "second"] {
            records.push(json!({"type": "system", "subtype": "compact_boundary", "uuid": round, "parentUuid": null}));
            records.push(user(&format!("The {round} summary.")));
            for original in &start[2..] {
                let mut copy = original.clone();
                let uuid = copy.as_object_mut().unwrap().shift_remove("uuid").unwrap();
                if copy["message"] != result("a")["message"] {
                    copy.as_object_mut().unwrap().shift_remove("parentUuid");
                }
                records.push(if names_originals { with(copy, json!({"copyOf": uuid})) } else { copy });
            }
        }
        let records = chained(records.into_iter().chain([user("Water."), reply("Again.")]));
        let expected = ["The first summary. + m3 m4 m5 m6", "The second summary. + m3 m4 m5 m6", "Water.", "Again."];
        assert_eq!(outline(&records)[6..], expected);
        assert_eq!(users_messages(&records), ["Prune.", "Water.", "Water."]);
    }
}

fn boundary() -> Value {
    json!({"type": "system", "subtype": "compact_boundary", "parentUuid": null})
}

fn copy_of(uuid: &str, record: Value) -> Value {
    with(record, json!({"copyOf": uuid}))
}

/// A record as Claude Code writes it for a row that a mod has built.
fn built(mut record: Value) -> Value {
    if record["type"] == "user" {
        return with(record, json!({"rowSource": "hook"}));
    }
    (record["message"]["id"], record["message"]["model"]) = ("new".into(), "<synthetic>".into());
    record
}

fn cleared(id: &str) -> Value {
    let mut record = built(result(id));
    record["message"]["content"][0]["content"] = "[Compacted] Bash result (recall m3)".into();
    record
}

fn count_steps(records: &[Value]) -> [usize; 3] {
    let steps = read_branch(records).steps;
    let count = |is_kind: fn(&BranchStep) -> bool| steps.iter().filter(|step| is_kind(step)).count();
    [
        count(|step| matches!(step, BranchStep::Compacted { .. })),
        count(|step| matches!(step, BranchStep::ResultsCleared(_))),
        count(|step| matches!(step, BranchStep::Report(_))),
    ]
}

fn charged(mut reply: Value) -> Value {
    reply["message"]["usage"] = json!({"input_tokens": 900, "output_tokens": 9});
    reply
}

#[test]
fn clearing_results_is_no_compaction_and_an_undo_takes_it_back() {
    let mut records = vec![user("Prune."), call("a"), result("a"), charged(reply("Pruned."))];
    let kept_with = |result: Value| {
        [boundary(), copy_of("0", user("Prune.")), copy_of("1", call("a")), result, copy_of("3", reply("Pruned."))]
    };
    records.extend(kept_with(cleared("a")));
    records.extend(kept_with(cleared("a")));
    records.push(charged(reply("Done.")));
    assert_eq!(count_steps(&chained(records.clone())), [0, 1, 2]);
    let summarised = [boundary(), built(user("Summary.")), copy_of("1", call("a")), cleared("a")];
    assert_eq!(count_steps(&chained(records.iter().cloned().chain(summarised))), [1, 1, 2]);
    records.extend(kept_with(built(result("a"))));
    assert_eq!(count_steps(&chained(records)), [0, 0, 1]);
}

#[test]
fn an_undo_takes_back_the_compactions_after_the_summary_that_it_opens_with() {
    let turns = [user("Go on."), reply("Done."), user("Go on."), call("a"), result("a"), reply("Done.")];
    let mut records = turns[..4].to_vec();
    records.extend([
        result("a"),
        boundary(),
        built(user("First.")),
        copy_of("3", call("a")),
        copy_of("4", result("a")),
    ]);
    let mut same_text = reply("Done.");
    same_text["message"]["id"] = "another".into();
    records.extend([same_text, boundary(), built(user("Second.")), user("Water."), charged(reply("Watered."))]);
    let said_since = [copy_of("12", user("Water.")), copy_of("13", reply("Watered."))];
    assert_eq!(count_steps(&chained(records.clone())), [2, 0, 1]);

    records.extend([boundary(), built(user("First."))]);
    records.extend(turns[3..].iter().cloned().map(built).chain(said_since.clone()));
    let expected = ["First. + m4 m5", "Done.", "Water.", "Watered."];
    assert_eq!(outline(&chained(records.clone()))[5..], expected);

    records.push(boundary());
    records.extend(turns.iter().cloned().map(built).chain(said_since));
    let records = chained(records.into_iter().chain([user("Go on."), reply("Again.")]));
    assert_eq!(outline(&records)[5..], ["Done.", "Water.", "Watered.", "Go on.", "Again."]);
    assert_eq!(users_messages(&records), ["Go on.", "Go on.", "Water.", "Go on."]);
}

#[test]
fn a_mod_that_drops_messages_has_compacted_even_with_an_unchanged_summary() {
    let mut records = vec![user("Prune."), reply("Pruned."), user("Water."), reply("Watered.")];
    records.extend([boundary(), built(user("Cut.")), copy_of("3", reply("Watered.")), user("Pick."), reply("Picked.")]);
    records.extend([boundary(), built(user("Cut.")), copy_of("8", reply("Picked."))]);
    assert_eq!(count_steps(&chained(records)), [2, 0, 0]);
}
