// A workbook's sheets, each with its first rows, to choose the sheet and the row of names by eye.

import { h } from "./dom.js";
import { badge, button } from "./inputs.js";
import { act } from "./server.js";

const MOST_COLUMNS = 12;

export function sheetsView(sheets, headerRow) {
  const read = (values) => act("set", { values });
  const card = ([name, rows, isRead]) => {
    const line = (cells, at) =>
      h("tr", { class: isRead && headerRow === at + 1 ? "chosen" : "" },
        h("th", null, button(at + 1, () => read({ sheet: name, header_row: at + 1 }), { class: "icon", title: "The names are in this row", "aria-label": `The names are in row ${at + 1} of ${name}` })),
        cells.slice(0, MOST_COLUMNS).map((cell) => h("td", { title: cell }, cell)));
    return h("section", { class: `card ${isRead ? "used" : ""}`, key: name, "aria-label": `Sheet ${name}` },
      h("header", null, h("b", { class: "opener" }, name), isRead ? badge("in use", "strong") : button("Read this sheet", () => read({ sheet: name }))),
      h("div", { class: "preview" }, h("table", null, rows.map(line))));
  };
  return sheets.length > 0 && [h("p", { class: "muted" }, "If the columns' names are taken from the wrong row, press the number of the right one."), sheets.map(card)];
}
