use super::*;
use crate::support::messages::call;

/// Whether the reply of a finished round, and that of the round under way, keep their thinking.
fn keeps_thinking(format: Format, reply_fields: &Value, conversation_model: Option<&str>) -> [bool; 2] {
    let round = |id: &str| {
        let calls = [call(id, "weigh", json!({}), "12 kg")];
        let mut reply = format.reply(Some(&format!("Thought {id}.")), "", &calls);
        reply[0].as_object_mut().unwrap().extend(reply_fields.as_object().unwrap().clone());
        [reply, format.results(&calls)].concat()
    };
    let sandbox = Sandbox::new();
    let messages = [old_turn(format, 3000), vec![format.user("Weigh both.")], round("a"), round("b")].concat();
    let mut server = holding(&sandbox, format, &messages);
    server.update(json!({"model": conversation_model}));
    assert_eq!(compact_keeping(&mut server, 500)["status"], "compacted");
    let context = json!(checked_context(&mut server, format)).to_string();
    assert!(context.matches("12 kg").count() >= 2);
    ["Thought a.", "Thought b."].map(|thought| context.contains(&format!("\"thinking\":\"{thought}")))
}

#[test]
fn only_claudes_thinking_is_dropped() {
    for (format, fields, model, kept) in [
        (Format::Pi, json!({"api": "openai-completions", "model": "kimi-k2.6"}), None, true),
        (Format::Pi, json!({"api": "openai-completions", "model": "house-model"}), None, true),
        (Format::Pi, json!({"api": "google-generative-ai", "model": "gemini-3-pro"}), None, true),
        (Format::Pi, json!({"provider": "kimi-coding", "model": "k2p5"}), None, true),
        (Format::Anthropic, json!({"model": "deepseek-v4"}), None, true),
        (Format::Anthropic, json!({}), Some("MiniMax-M2"), true),
        (Format::Anthropic, json!({}), Some("production"), false),
        (Format::Pi, json!({"api": "openai-completions", "model": "anthropic/claude-opus-5.5"}), None, false),
        (Format::Pi, json!({"model": "claude-opus-5-5"}), Some("gpt-5.5"), false),
    ] {
        assert_eq!(keeps_thinking(format, &fields, model), [kept; 2], "{fields} {model:?}");
    }
}

#[test]
fn the_round_under_way_keeps_its_thinking_where_claude_accepts_it() {
    for (model, kept) in [("claude-sonnet-4-5", true), ("claude-opus-5-5", false)] {
        assert_eq!(keeps_thinking(Format::Anthropic, &json!({"model": model}), None), [false, kept], "{model}");
    }
}
