/// Loading the vocabulary makes and frees 200,000 small strings, which takes twice as long with glibc.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    compaction_ls::main()
}
