//! Pictures and PDFs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::messages::{FORMATS, Format, png, user};
use crate::support::{Client, Sandbox, number};

/// A PDF of blank pages.
fn pdf(pages: usize) -> Vec<u8> {
    let kids: String = (0..pages).map(|page| format!("{} 0 R ", page + 3)).collect();
    let mut objects =
        vec!["/Type /Catalog /Pages 2 0 R".to_owned(), format!("/Type /Pages /Count {pages} /Kids [{kids}]")];
    objects.resize(pages + 2, "/Type /Page /Parent 2 0 R /MediaBox [0 0 612 792]".to_owned());
    let (mut body, mut offsets) = (format!("%PDF-1.4\n%{}\n", "-".repeat(1000)), String::new());
    for (index, object) in objects.iter().enumerate() {
        offsets += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{} 0 obj\n<< {object} >>\nendobj\n", index + 1);
    }
    let (size, start) = (objects.len() + 1, body.len());
    format!("{body}xref\n0 {size}\n0000000000 65535 f \n{offsets}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n").into()
}

fn anthropic_block(kind: &str, data: &str) -> Value {
    json!({"type": kind, "source": {"type": "base64", "data": data}})
}

/// The size of a new conversation that holds only this block.
fn cost(server: &mut Client, format: Format, block: &Value) -> u64 {
    let params = json!({"format": format.name(), "messages": [{"role": "user", "content": [block]}]});
    let used = number(&server.request("conversation/append", params)["usage"]["usedTokens"]);
    server.request("conversation/delete", json!({}));
    used
}

#[test]
fn a_picture_costs_by_its_dimensions() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for format in FORMATS {
        let [light, heavy, small] = [(900, 100_000), (900, 5_000_000), (200, 100_000)].map(|(side, bytes)| {
            let data = png(side, side, bytes);
            let block = match format {
                Format::Openai => {
                    json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{data}")}})
                }
                Format::Responses => {
                    json!({"type": "input_image", "image_url": format!("data:image/png;base64,{data}")})
                }
                Format::Anthropic => anthropic_block("image", &data),
                Format::Pi => json!({"type": "image", "mimeType": "image/png", "data": data}),
            };
            cost(&mut server, format, &block)
        });
        assert!(light == heavy && small < light && light < 1700, "{format:?}: {light}, {heavy}, {small}");
    }
}

#[test]
fn a_large_picture_costs_more_from_claude_4_7_on_until_it_is_cleared() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let call = json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "read", "input": {}}]});
    let picture = anthropic_block("image", &png(3840, 2160, 2000));
    let result =
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [picture]}]});
    server.request("conversation/append", json!({"format": "anthropic", "messages": [user("Look."), call, result]}));
    for (model, tokens) in [("claude-opus-4-6", 1600), ("claude-opus-4-7", 4784), ("anthropic/claude-sonnet-5", 4784)] {
        server.update(json!({"model": model}));
        assert!(number(&server.usage()["usedTokens"]).abs_diff(tokens) < 30, "{model}: {}", server.usage());
    }
    let cleared = server.request("compaction/microcompact", json!({"ageSecs": 0}));
    assert!(number(&cleared["tokensAfter"]) < 50, "{cleared}");
}

#[test]
fn a_pdf_costs_by_its_pages() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for pages in [1, 40] {
        let data = STANDARD.encode(pdf(pages));
        let url = format!("data:application/pdf;base64,{data}");
        for (format, block) in [
            (Format::Anthropic, anthropic_block("document", &data)),
            (Format::Openai, json!({"type": "file", "file": {"file_data": url}})),
            (Format::Responses, json!({"type": "input_file", "file_data": url})),
        ] {
            let per_page = cost(&mut server, format, &block) / pages as u64;
            assert!((2300..2320).contains(&per_page), "{format:?}: {per_page} for each of {pages}");
        }
    }
}

#[test]
fn a_damaged_pdf_is_accepted_at_no_less_than_the_cost_of_a_file() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..60 {
        let mut file = pdf(5);
        for _ in 0..4 {
            let place = random.usize(1000..file.len());
            file[place] = random.choice(*b"0123 <>[]/R").unwrap();
        }
        file.truncate(if round % 3 == 0 { random.usize(1000..file.len()) } else { file.len() });
        assert!(cost(&mut server, Format::Anthropic, &anthropic_block("document", &STANDARD.encode(file))) >= 1500);
    }
}
