{% macro words(text, in_cell=False) %}
{% for span in spans(text) %}
{% if span.anchor %}<w:hyperlink w:anchor="{{ span.anchor }}">{% elif span.url %}<w:hyperlink r:id="{{ link_to(span.url) }}">{% endif %}
<w:r>
{%- if span.style or span.anchor or span.url %}
<w:rPr>
  {% if span.anchor or span.url %}<w:rStyle w:val="Hyperlink"/>{% endif %}
  {% if "code" in span.style %}<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>{% endif %}
  {% if "strong" in span.style %}<w:b/>{% endif %}
  {% if "em" in span.style %}<w:i/>{% endif %}
</w:rPr>
{%- endif %}
{% for line in (unbroken(span.text) if in_cell else span.text).split("\n") %}
{% if not loop.first %}<w:br/>{% endif %}<w:t xml:space="preserve">{{ line }}</w:t>
{%- endfor %}
</w:r>
{%- if span.anchor or span.url %}</w:hyperlink>{% endif %}
{% endfor %}
{% endmacro %}

{% macro paragraph(style, text) %}
<w:p><w:pPr><w:pStyle w:val="{{ style }}"/></w:pPr>{{ words(text) }}</w:p>
{% endmacro %}

{% macro caption(block, above) %}
{% if block.caption %}
<w:p>
  <w:pPr><w:pStyle w:val="Caption"/>{% if above %}<w:keepNext/>{% endif %}</w:pPr>
  {% if block.label %}<w:r><w:rPr><w:b/></w:rPr><w:t xml:space="preserve">{{ block.label }} </w:t></w:r>{% endif %}
  {{ words(block.caption) }}
</w:p>
{% endif %}
{% endmacro %}

{% macro row(panel, cells, is_header, keep) %}
<w:tr>
<w:trPr><w:cantSplit/>{% if is_header %}<w:tblHeader/>{% endif %}</w:trPr>
{% set spanning = cells | length < panel.widths | length %}
{% for cell in cells %}
<w:tc><w:tcPr>
{%- if spanning %}
<w:gridSpan w:val="{{ panel.widths | length }}"/><w:shd w:val="clear" w:color="auto" w:fill="F2F2F2"/>
{%- else %}
<w:tcW w:w="{{ twips(panel.widths[loop.index0]) }}" w:type="dxa"/>
{%- endif %}
{% if is_header %}<w:tcBorders><w:bottom w:val="single" w:sz="6"/></w:tcBorders><w:vAlign w:val="bottom"/>{% endif %}
</w:tcPr><w:p><w:pPr><w:pStyle w:val="{{ 'TableHeading' if is_header or spanning else 'TableText' }}"/>
{%- if keep %}<w:keepNext/>{% endif %}
{% if panel.numeric[loop.index0] %}<w:jc w:val="right"/>{% endif %}
</w:pPr>{{ words(cell, True) }}</w:p></w:tc>
{% endfor %}
</w:tr>
{% endmacro %}

{% macro table(panel) %}
{{ caption(panel.table, True) }}
<w:tbl>
  <w:tblPr>
    <w:tblStyle w:val="Journal"/><w:tblW w:w="{{ twips(panel.widths | sum) }}" w:type="dxa"/><w:tblLayout w:type="fixed"/>
  </w:tblPr>
  <w:tblGrid>{% for width in panel.widths %}<w:gridCol w:w="{{ twips(width) }}"/>{% endfor %}</w:tblGrid>
  {{ row(panel, panel.table.header, True, True) }}
  {% for cells in panel.table.rows %}{{ row(panel, cells, False, loop.length <= 14) }}{% endfor %}
</w:tbl>
{{ paragraph("Note", panel.table.note) }}
{% endmacro %}

{% macro figure(block) %}
{% set found = image(block) %}
{% set id = ids.__next__() %}
<w:p><w:pPr><w:keepNext/></w:pPr><w:r><w:drawing><wp:inline>
  <wp:extent cx="{{ found.width }}" cy="{{ found.height }}"/>
  <wp:docPr id="{{ id }}" name="Figure {{ id }}" descr="{{ block.caption }}"/>
  <a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
    <pic:nvPicPr><pic:cNvPr id="{{ id }}" name="Figure {{ id }}"/><pic:cNvPicPr/></pic:nvPicPr>
    <pic:blipFill><a:blip r:embed="{{ found.link }}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
    <pic:spPr>
      <a:xfrm><a:off x="0" y="0"/><a:ext cx="{{ found.width }}" cy="{{ found.height }}"/></a:xfrm>
      <a:prstGeom prst="rect"/>
    </pic:spPr>
  </pic:pic></a:graphicData></a:graphic>
</wp:inline></w:drawing></w:r></w:p>
{{ caption(block, False) }}
{% endmacro %}

<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
  xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
  xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
  xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
  xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture">
<w:body>
{% if document.title %}{{ paragraph("Title", document.title) }}{% endif %}
{% if document.authors %}{{ paragraph("Normal", document.authors | join(", ")) }}{% endif %}
{% for part in document.blocks %}
  {% for depth, block in walk([part]) %}
    {% if block.kind == "section" %}
      {% set id = ids.__next__() %}
      <w:p>
        <w:pPr><w:pStyle w:val="Heading{{ [depth, 6] | min }}"/></w:pPr>
        <w:bookmarkStart w:id="{{ id }}" w:name="{{ block.anchor }}"/>{{ words(block.title) }}<w:bookmarkEnd w:id="{{ id }}"/>
      </w:p>
    {% elif block.kind == "paragraph" %}
      {{ paragraph(block.role | capitalize or "Normal", block.text) }}
    {% elif block.kind == "item" %}
      <w:p>
        <w:pPr><w:pStyle w:val="List"/><w:ind w:left="{{ 360 * (block.depth + 1) }}" w:hanging="360"/></w:pPr>
        <w:r><w:t>{{ block.marker }}</w:t><w:tab/></w:r>{{ words(block.text) }}
      </w:p>
    {% elif block.kind == "table" %}
      {% for panel in panels(block) %}{{ table(panel) }}{% endfor %}
    {% elif block.kind == "figure" %}
      {{ figure(block) }}
    {% endif %}
  {% endfor %}
  {% if loop.first and document.has_contents %}
    {{ paragraph("Heading1", "Contents") }}
    {% for depth, section in document.contents %}
      <w:p>
        <w:pPr><w:pStyle w:val="List"/><w:ind w:left="{{ 360 * (depth - 1) }}"/></w:pPr>
        <w:hyperlink w:anchor="{{ section.anchor }}">{{ words(section.title) }}</w:hyperlink>
      </w:p>
    {% endfor %}
  {% endif %}
{% endfor %}
</w:body>
</w:document>
