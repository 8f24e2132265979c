//! Order within segments: sorts, the first items, and items of a given rank.

use warpfold_device::instantiate;
use warpfold_device::internal::order::{
    CountPlaces, DecodeRuns, ListRows, PickSorted, Relayout, SearchSegments, SelectRanks,
    SortByWarp, SortSegments, SpreadParts, SurveyCuts, TopByBlock, TopByWarp, WideRow,
};

use super::lines;
use crate::Primitives;

lines!("sort_segments_", SortSegments<T>; "narrow" => u64, "wide" => WideRow);
lines!("spread_parts_", SpreadParts<T>; "narrow" => u64, "wide" => WideRow);
lines!("count_places_", CountPlaces<T>; "narrow" => u64, "wide" => WideRow);
lines!("sort_by_warp_", SortByWarp<T>; "narrow" => u64, "wide" => WideRow);
lines!("top_by_block_", TopByBlock<T>; "narrow" => u64, "wide" => WideRow);
lines!("list_rows_", ListRows<T>; "narrow" => u64, "wide" => WideRow);
lines!("top_by_warp_", TopByWarp<T>; "narrow" => u64, "wide" => WideRow);
lines!("rank_selection_", SelectRanks<T>; "narrow" => u32, "wide" => u64);
instantiate!(Primitives, "survey_cuts", SurveyCuts);
instantiate!(Primitives, "pick_sorted", PickSorted);
instantiate!(Primitives, "relayout", Relayout);
instantiate!(Primitives, "search_segments", SearchSegments);
instantiate!(Primitives, "decode_runs", DecodeRuns);
