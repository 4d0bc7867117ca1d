// The felt: the hub, the boneyard and the trains.

import { $, $$, el, replaceIfChanged, sprite, svg } from "./dom.js";
import { fitBoard } from "./fitting.js";
import { badge, inSeatColour } from "./seats.js";
import { coloured, isDouble, tileBack, tileChip, tileElement } from "./tiles.js";
import { cannotBeCovered, count, engineLaid, trainName } from "./words.js";

const PILE_SIZE = 6;

const list = $("#trains");
const rows = new Map();
let drawnTracks = null;
let drawnEngine = null;

export const rowOf = (train) => rows.get(train);

/** `targets` has the trains on which the picked tile may go. */
export function drawBoard(frame, targets) {
  const tracks = JSON.stringify([frame.game, frame.names]);
  if (tracks !== drawnTracks) layTracks(frame);
  drawnTracks = tracks;
  if (frame.engine !== drawnEngine)
    $("#hub").replaceChildren(tileElement([frame.engine, frame.engine], true));
  drawnEngine = frame.engine;
  $("#layer").textContent = engineLaid(frame);
  $("#boneyard b").textContent = frame.boneyard;
  replaceIfChanged(
    $("#boneyard .pile"),
    Array.from({ length: Math.min(frame.boneyard, PILE_SIZE) }, tileBack),
  );
  $("#board").classList.toggle("face-up", frame.hands !== null);
  list.classList.toggle("has-pending", frame.pending_double !== null);
  for (const [train, row] of rows) drawRow(frame, train, row, targets.includes(train));
  fitBoard();
  showOpenEnds();
}

/** A long train shows its last tiles. Unfolded, it shows them all, on several lines. */
export function toggleWholeTrains(which = [...rows.values()]) {
  const unfold = which.some((row) => !row.classList.contains("unfolded"));
  for (const row of which) row.classList.toggle("unfolded", unfold);
  showOpenEnds();
}

function layTracks(frame) {
  rows.clear();
  for (const train of [...frame.names.keys(), "m"]) {
    const name = train === "m" ? "Mexican" : frame.names[train];
    const fold = el("button.fold", { hidden: "" });
    const row = el(
      "li.train",
      { "data-train": train },
      el(
        "div.plate",
        badge(train),
        el("bdi.name", { title: name }, name),
        el("span.holding"),
        el("span.call"),
      ),
      el("div.track", fold, el("div.strip", { tabindex: -1 }), el("button.end"), el("span.flags")),
      el("div.shown"),
    );
    fold.addEventListener("click", (event) => {
      event.stopPropagation();
      toggleWholeTrains([row]);
    });
    rows.set(train, inSeatColour(row, train));
  }
  list.replaceChildren(...rows.values());
  $("#board").style.setProperty("--trains", rows.size);
}

function drawRow(frame, train, row, isTarget) {
  const pending = frame.pending_double === train;
  const open = frame.open_trains.includes(train);
  row.classList.toggle("to-move", frame.to_move === train);
  row.classList.toggle("pending", pending);
  row.classList.toggle("open", open);
  row.classList.toggle("target", isTarget);

  const held = frame.hand_sizes[train];
  $(".holding", row).replaceChildren(
    ...(train === "m" ? ["open to all"] : [tileBack(), count(held, "tile")]),
  );
  $(".holding", row).classList.toggle("few", held <= 2);
  const shown = train !== frame.person && frame.hands?.[train];
  $(".shown", row).replaceChildren(...(shown?.length ? ["holds", ...shown.map(tileChip)] : []));

  layTiles($(".strip", row), frame.trains[train]);
  const end = coloured($(".end", row), frame.ends[train]);
  end.replaceChildren(el("b", frame.ends[train]));
  end.disabled = !isTarget;
  end.ariaLabel = `${isTarget ? "Play on" : "The end of"} ${trainName(frame, train)}: ${frame.ends[train]}`;
  const marker = el(
    "span.marker",
    { title: "Anyone may play on this train" },
    sprite("locomotive", "locomotive"),
    el("span", "open"),
  );
  const cover = pending && el("span.cover", cannotBeCovered(frame) ? "Dead double" : "Cover it");
  replaceIfChanged($(".flags", row), [cover, open && marker].filter(Boolean));
}

/** Tiles that are already there stay, so that one in flight keeps its landing place. */
function layTiles(strip, tiles) {
  const differs = tiles.findIndex(
    (tile, place) => strip.children[place]?.getAttribute("aria-label") !== tile.join("-"),
  );
  const kept = differs < 0 ? tiles.length : differs;
  while (strip.children.length > kept) strip.lastChild.remove();
  strip.append(...tiles.slice(kept).map((tile) => tileElement(tile, isDouble(tile))));
}

/** Each pass only measures or only changes, since a measure after a change lays out the page again. */
function showOpenEnds() {
  const tracks = [...rows.values()].map((row) => {
    const [strip, fold] = [$(".strip", row), $(".fold", row)];
    const unfolded = row.classList.contains("unfolded");
    const long = !unfolded && strip.scrollWidth > strip.clientWidth + fold.offsetWidth + 1;
    return { row, strip, fold, unfolded, long };
  });
  for (const { row, fold, unfolded, long } of tracks) {
    row.classList.toggle("long", long);
    fold.hidden = !long && !unfolded;
    fold.ariaExpanded = unfolded;
  }
  const folding = tracks.filter(({ fold }) => !fold.hidden);
  for (const { strip } of folding) strip.scrollLeft = strip.scrollWidth;
  const cuts = folding.map(({ strip }) => {
    const edge = strip.getBoundingClientRect().left;
    return $$(".tile", strip).filter((tile) => tile.getBoundingClientRect().left < edge - 1).length;
  });
  drawSpurs();
  folding.forEach(({ fold, unfolded }, place) => {
    fold.textContent = unfolded ? "fold" : `+${cuts[place]}`;
    fold.title = fold.ariaLabel = unfolded
      ? "Fold this train"
      : `Show the whole train, with ${count(cuts[place], "more tile")}`;
  });
}

/** The rails that fan out from the hub to each train. */
function drawSpurs() {
  const origin = $("#spurs").getBoundingClientRect();
  const hub = $("#hub").getBoundingClientRect();
  const [x, y] = [hub.left + hub.width / 2 - origin.left, hub.top + hub.height / 2 - origin.top];
  const curves = [...rows.values()].map((row) => {
    const plate = $(".plate", row).getBoundingClientRect();
    const [toX, toY] = [plate.left - origin.left + 2, plate.top + plate.height / 2 - origin.top];
    return `M${x} ${y}C${x + (toX - x) * 0.35} ${y + (toY - y) * 0.5} ${x + (toX - x) * 0.3} ${toY} ${toX} ${toY}`;
  });
  const layers = ["sleepers", "rails", "bed"];
  replaceIfChanged(
    $("#spurs"),
    layers.map((layer) => svg("path", { class: layer, d: curves.join("") })),
  );
}

new ResizeObserver(showOpenEnds).observe(list);
