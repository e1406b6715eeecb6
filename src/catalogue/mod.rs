//! What is known of a model from its name. `refresh.py` rewrites the tables.

mod lookup;
mod name;
mod table;

pub use lookup::window;
pub use name::ClaudeVersion;
pub use table::WindowTable;
