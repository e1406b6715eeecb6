/** `compaction-ls install` replaces this name by the adapter's configuration. */
declare const __COMPACTION_LS_CONFIG__: never;
