// What this tab shows. Every request about a match takes its key from `frame`, and from nowhere else.

export const state = {
  options: null, // what the server offers
  frame: null,
  reviewing: false,
  picked: null, // the key of the tile that waits for a train
  refusal: null, // a headline and a reason, after a tile was tried that cannot be played
  hint: null, // the server's answer, or only a `meaning` while there is none
};

export const botNamed = (name) => state.options.rivals.find((rival) => rival.name === name);
