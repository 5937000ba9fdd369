#pragma once

#define OFFSET 0
