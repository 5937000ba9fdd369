// Settings for a sanitized program that links Clang's library, which has no sanitizer.

// Clang's allocator is inline. Our copy poisons each new slab, and the library's copy then hands
// out parts of it without lifting the poison.
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }

// Clang never frees the text of a diagnostic that it has put off until a template is instantiated.
// The library has no frame pointers, so a stack shows no more than its name.
extern "C" const char* __lsan_default_suppressions() { return "leak:libclang-cpp"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
