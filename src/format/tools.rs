//! What the hosts' tools do, by their names.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Shell,
    Read,
    Edit,
    Write,
    Patch,
    Search,
    Plan,
    Delegate,
    Ask,
    Other,
}

const NAMES: &[(Purpose, &[&str])] = &[
    (
        Purpose::Shell,
        &[
            "bash",
            "shell",
            "shell_command",
            "exec_command",
            "write_stdin",
            "local_shell",
            "bashoutput",
            "powershell",
            "run_command",
            "cmd_runner",
            "run_in_terminal",
        ],
    ),
    (Purpose::Read, &["read", "read_file", "notebookread", "view_image"]),
    (
        Purpose::Edit,
        &[
            "edit",
            "multiedit",
            "notebookedit",
            "edit_file",
            "insert_edit_into_file",
            "replace_string_in_file",
            "str_replace_based_edit_tool",
            "str_replace_editor",
        ],
    ),
    (Purpose::Write, &["write", "write_file", "create_file"]),
    (Purpose::Patch, &["apply_patch"]),
    (Purpose::Search, &["grep", "find", "ls", "glob", "grep_search", "grep_files", "file_search", "list_dir"]),
    (
        Purpose::Plan,
        &[
            "todowrite",
            "todo_write",
            "todo",
            "update_plan",
            "manage_todo_list",
            "taskcreate",
            "taskupdate",
            "exitplanmode",
        ],
    ),
    (Purpose::Delegate, &["task", "agent", "subagent", "spawn_agent"]),
    (Purpose::Ask, &["askuserquestion", "request_user_input", "ask_user"]),
];

pub fn purpose(name: &str) -> Purpose {
    let known = NAMES.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    known.map_or(Purpose::Other, |(purpose, _)| *purpose)
}
