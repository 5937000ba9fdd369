// Settings for a sanitized program that links Clang's library, which has no sanitizer.

// Clang's allocator is inline. Our copy poisons each new slab, and the library's copy then hands
// out parts of it without lifting the poison.
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }
