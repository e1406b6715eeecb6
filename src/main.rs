fn main() -> std::process::ExitCode {
    compaction_ls::main()
}
