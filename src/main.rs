/// JSON and summaries make many small strings. With glibc's allocator a compaction takes a sixth longer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    compaction_ls::main()
}
