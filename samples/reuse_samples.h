#pragma once

#include "attention/attention.h"
#include "block_matching/block_matching.h"
#include "blur/blur.h"
#include "convolution/convolution.h"
#include "distances/distances.h"
#include "fft/fft.h"
#include "fir/fir.h"
#include "layer_norm/layer_norm.h"
#include "polynomial_root/polynomial_root.h"
#include "quantised_product/quantised_product.h"
#include "softmax/softmax.h"
#include "tone_curve/tone_curve.h"
