// Sets the document that pdf.py hands over as JSON.
#let data = json(bytes(sys.inputs.document))
#let (accent, grey, pale) = (rgb("#005a8d"), luma(85), luma(205))

#set document(title: data.title, author: data.authors, date: none)
#set page(paper: "a4", margin: (x: 15mm, y: 20mm), numbering: "1", header: context {
  let so-far = query(heading.where(level: 1).or(heading.where(level: 2)))
    .filter(found => found.location().page() <= here().page())
  if data.has_contents and so-far.len() > 0 and so-far.last().location().page() < here().page() {
    align(right, text(8pt, grey, so-far.last().body))
  }
})
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt, lang: "en", region: "gb", ligatures: false)
#set par(leading: 0.58em, spacing: 0.95em)
#show link: set text(accent)
#show heading: set block(above: 1.5em, below: 0.75em)
#show heading.where(level: 1): set text(17pt, accent)
#show heading.where(level: 2): set text(14pt, accent)
#show heading.where(level: 3): set text(12pt)
#show outline.entry.where(level: 1): set text(weight: "bold")

#let words(value) = if type(value) == str { value } else {
  for span in value {
    let shown = if "code" in span.style { text(font: "DejaVu Sans Mono", 0.85em, span.text) } else { span.text }
    if "strong" in span.style { shown = strong(shown) }
    if "em" in span.style { shown = emph(shown) }
    if span.anchor != "" { link(label(span.anchor), shown) } else if span.url != "" { link(span.url, shown) } else { shown }
  }
}

#let caption(entry) = text(9.5pt, { if entry.label != "" { strong(entry.label) + " " }; words(entry.caption) })

#let paragraph(entry) = {
  let marked(colour, fill) = block(
    width: 100%, inset: (x: 8pt, y: 7pt), fill: fill, stroke: (left: 2pt + colour), breakable: false, words(entry.text),
  )
  if entry.role == "finding" { marked(accent, rgb("#eef5fa")) }
  else if entry.role == "warning" { marked(rgb("#d55e00"), rgb("#fdf3ec")) }
  else if entry.role == "quote" { marked(pale, none) }
  else if entry.role == "note" { par(text(9.5pt, grey, words(entry.text))) }
  else if entry.role == "code" { par(text(font: "DejaVu Sans Mono", 8.5pt, words(entry.text))) }
  else { par(words(entry.text)) }
}

#let tabulated(entry) = block(above: 1.4em, below: 1.4em, breakable: entry.rows.len() > 14, {
  let count = entry.widths.len()
  block(sticky: true, below: 0.6em, caption(entry))
  set text(8.5pt)
  set par(leading: 0.45em)
  table(
    columns: entry.widths.map(width => width * 1fr),
    align: (x, y) => (if entry.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x: 3.5pt, y: 3.5pt),
    stroke: (x, y) => (bottom: if y == 0 { 0.6pt } else { 0.3pt + pale }, top: if y == 0 { 0.8pt } else if y == 1 { 0.6pt }),
    table.header(..entry.header.map(cell => strong(words(cell)))),
    ..entry.rows.map(row => if row.len() < count {
      // As a header, it cannot be left alone at the foot of a page.
      table.header(level: 2, table.cell(colspan: count, fill: luma(242), strong(words(row.first()))))
    } else { row.map(cell => table.cell(breakable: false, words(cell))) }).flatten(),
    table.hline(stroke: 0.8pt),
  )
  if entry.note != "" { block(above: 0.7em, text(grey, words(entry.note))) }
})

#let show-entry(entry) = {
  if entry.kind == "section" {
    if entry.depth == 1 and entry.anchor in ("trials", "supplement") { pagebreak(weak: true) }
    [#heading(level: entry.depth, words(entry.title))#label(entry.anchor)]
  } else if entry.kind == "paragraph" { paragraph(entry) }
  else if entry.kind == "item" {
    block(spacing: 0.75em, inset: (left: entry.depth * 1.6em), grid(columns: (1.6em, 1fr), entry.marker, words(entry.text)))
  } else if entry.kind == "table" { tabulated(entry) }
  else {
    block(above: 1.4em, below: 1.4em, breakable: false, {
      image(entry.file, width: entry.width * 1in, alt: entry.caption)
      block(above: 0.6em, caption(entry))
    })
  }
}

#if data.title != "" { block(below: 1em, text(21pt, weight: "bold", data.shown_title)) }
#if data.authors.len() > 0 { par(data.authors.join(", ")) }
#for (index, part) in data.parts.enumerate() {
  for entry in part { show-entry(entry) }
  if index == 0 and data.has_contents { outline(depth: 2) }
}
