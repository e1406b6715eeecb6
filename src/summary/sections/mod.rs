//! Words the facts as the entries of the nine sections. What fits is for the allocator to say.

mod calls;
mod current;
mod errors;
mod files;
mod headings;
mod intent;
mod messages;
mod pending;
mod setting;
mod turns;

pub use errors::fixes;
pub use headings::{HEADINGS, Sections, without_facts};

use super::draft::Draft;
use super::facts::Facts;

pub fn draft<'a>(facts: &'a Facts<'a>) -> Draft<'a> {
    let writers = [
        intent::write,
        setting::write,
        files::write,
        errors::write,
        turns::write_earlier,
        messages::write,
        pending::write,
        current::write,
        pending::write_next_step,
    ];
    let mut draft = Draft::default();
    for write in writers {
        write(facts, &mut draft);
        draft.end_section();
    }
    draft
}
