#include "schedule/launch_cases.inc"
