//! Polynomials, lowest power first, and constants of more than one float's precision.
//!
//! Each polynomial is a least-squares fit at 90 Chebyshev nodes, in 70 digits, weighted for the
//! relative error of the whole function. Its coefficients were rounded one at a time, and the rest
//! fitted again each time. None adds a tenth of an ulp.

/// The constants of one float type.
pub trait Coefficients: Sized + 'static {
    /// `(e^r - 1 - r) / r^2`, for `|r| <= ln(2) / 2`, good enough for `e^r`.
    const EXP: &[Self];
    /// The same, good enough for `e^r - 1`.
    const EXP_M1: &[Self];
    /// `(ln(1 + f) - f) / f^2`, for `sqrt(1/2) <= 1 + f <= sqrt(2)`.
    const LN: &[Self];
    /// `(atanh(s) - s - s^3 / 3) / s^5` in `s^2`, for `|s| <= 3 - sqrt(8)`.
    const ATANH: &[Self];
    /// `(sin(r) - r) / r^3` in `r^2`, for `|r| <= pi / 4` and a hundredth more.
    const SIN: &[Self];
    /// `(cos(r) - 1) / r^2` in `r^2`, for the same.
    const COS: &[Self];
    /// The nearest float to `ln(2)`, and the nearest to what is left.
    const LN_2_PARTS: [Self; 2];
    /// A third, likewise.
    const THIRD_PARTS: [Self; 2];
    /// `pi / 2`, likewise.
    const HALF_PI_PARTS: [Self; 3];
    /// Below the first `e^x` is zero, and above the second it is infinite.
    const EXP_LIMITS: [Self; 2];
    /// The angles that the three parts of `pi / 2` can reduce are less than this.
    const NEAR_ANGLE: Self;
}

impl Coefficients for f32 {
    const EXP: &[Self] = &[0.49999988, 0.16666517, 0.041669633, 0.008369115, 0.0013747055];
    const EXP_M1: &[Self] =
        &[0.5, 0.16666666, 0.041666478, 0.008333568, 0.0013933728, 0.00019741859];
    const LN: &[Self] = &[
        -0.49999988,
        0.33333337,
        -0.25001603,
        0.20001243,
        -0.16608086,
        0.14195159,
        -0.13264216,
        0.12829593,
        -0.07480559,
    ];
    const ATANH: &[Self] = &[0.20000078, 0.14273418, 0.11712426];
    const SIN: &[Self] = &[-0.16666654, 0.008332108, -0.00019508234];
    const COS: &[Self] = &[-0.5, 0.04166664, -0.001388715, 2.4415836e-5];
    const LN_2_PARTS: [Self; 2] = [core::f32::consts::LN_2, -1.9046542e-9];
    const THIRD_PARTS: [Self; 2] = [1.0 / 3.0, -9.934108e-9];
    const HALF_PI_PARTS: [Self; 3] = [core::f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
    const EXP_LIMITS: [Self; 2] = [-104.0, 89.0];
    const NEAR_ANGLE: Self = 131_072.0;
}

impl Coefficients for f64 {
    const EXP: &[Self] = &[
        0.5000000000000013,
        0.16666666666666485,
        0.041666666666511636,
        0.008333333333448958,
        0.0013888888947879597,
        0.00019841269603845463,
        2.4801489110158403e-5,
        2.755750005033544e-6,
        2.7631567772592245e-7,
        2.5027323383195078e-8,
    ];
    const EXP_M1: &[Self] = &[
        0.5,
        0.16666666666666677,
        0.0416666666666666,
        0.008333333333321416,
        0.0013888888888928341,
        0.0001984126988669333,
        2.4801587227698412e-5,
        2.755724360938185e-6,
        2.7557361584077667e-7,
        2.5109257058070705e-8,
        2.088679669065327e-9,
    ];
    const LN: &[Self] = &[
        -0.5,
        0.3333333333333348,
        -0.24999999999998818,
        0.199999999999397,
        -0.1666666666694164,
        0.14285714294388702,
        -0.12499999979386572,
        0.11111110490628735,
        -0.10000000512116049,
        0.09090934269568482,
        -0.08333342168202507,
        0.07691698304106451,
        -0.071420587630989,
        0.06675390193535229,
        -0.06269267491679802,
        0.05815385531863153,
        -0.05328874054830001,
        0.05429730665595264,
        -0.0627726358249302,
        0.05662618698165917,
        -0.023965232472195168,
    ];
    const ATANH: &[Self] = &[
        0.20000000000001192,
        0.14285714285023715,
        0.11111111264063103,
        0.09090891860173733,
        0.07693392303330024,
        0.06628114658085615,
        0.06600717893311979,
    ];
    const SIN: &[Self] = &[
        -0.16666666666666624,
        0.00833333333332057,
        -0.00019841269828384405,
        2.755731320845161e-6,
        -2.5050683407637046e-8,
        1.5892501401579392e-10,
    ];
    const COS: &[Self] = &[
        -0.5,
        0.04166666666666658,
        -0.0013888888888871046,
        2.480158728760802e-5,
        -2.7557313821589205e-7,
        2.087565228362853e-9,
        -1.1356021016513036e-11,
    ];
    const LN_2_PARTS: [Self; 2] = [core::f64::consts::LN_2, 2.3190468138462996e-17];
    const THIRD_PARTS: [Self; 2] = [1.0 / 3.0, 1.850371707708594e-17];
    const HALF_PI_PARTS: [Self; 3] =
        [core::f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
    const EXP_LIMITS: [Self; 2] = [-746.0, 710.0];
    const NEAR_ANGLE: Self = 2_147_483_648.0;
}

/// `2 / pi`: a word for its whole part, then its fraction as far as the greatest `f64` needs.
pub const TWO_OVER_PI: [u64; 20] = [
    0,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];
