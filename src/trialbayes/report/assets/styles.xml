{% macro style(id, name, size=20, bold=False, colour="000000", font="") %}
<w:style w:type="paragraph" w:styleId="{{ id }}">
  <w:name w:val="{{ name }}"/><w:basedOn w:val="Normal"/><w:qFormat/>
  <w:pPr>{{ caller() }}</w:pPr>
  <w:rPr>
    {% if font %}<w:rFonts w:ascii="{{ font }}" w:hAnsi="{{ font }}"/>{% endif %}
    {% if bold %}<w:b/>{% endif %}
    <w:color w:val="{{ colour }}"/><w:sz w:val="{{ size }}"/>
  </w:rPr>
</w:style>
{% endmacro %}
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
  <w:docDefaults>
    <w:rPrDefault><w:rPr>
      <w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial"/><w:sz w:val="20"/><w:lang w:val="en-GB"/>
    </w:rPr></w:rPrDefault>
  </w:docDefaults>
  <w:style w:type="paragraph" w:default="1" w:styleId="Normal">
    <w:name w:val="Normal"/><w:qFormat/><w:pPr><w:spacing w:after="120" w:line="264" w:lineRule="auto"/></w:pPr>
  </w:style>
  {% call style("Title", "Title", 40, True) %}<w:spacing w:after="200"/>{% endcall %}
  {% for size in (32, 27, 23, 20, 20, 20) %}
    {% call style("Heading%d" % loop.index, "heading %d" % loop.index, size, True, "005A8D" if size > 23 else "000000") %}
      <w:keepNext/><w:spacing w:before="{{ 12 * size }}" w:after="100"/><w:outlineLvl w:val="{{ loop.index0 }}"/>
    {% endcall %}
  {% endfor %}
  {% for name, edge, fill in (("Finding", "005A8D", "EEF5FA"), ("Warning", "D55E00", "FDF3EC"), ("Quote", "CCCCCC", "FFFFFF")) %}
    {% call style(name, name) %}
      <w:pBdr><w:left w:val="single" w:sz="18" w:space="6" w:color="{{ edge }}"/></w:pBdr>
      <w:shd w:val="clear" w:color="auto" w:fill="{{ fill }}"/><w:ind w:left="160"/>
    {% endcall %}
  {% endfor %}
  {% call style("Note", "Note", 17, colour="555555") %}<w:spacing w:before="60" w:after="160"/>{% endcall %}
  {% call style("Code", "Code", 18, font="Courier New") %}{% endcall %}
  {% call style("List", "List") %}<w:spacing w:after="60"/>{% endcall %}
  {% call style("Caption", "caption", 18) %}<w:spacing w:before="120" w:after="100"/>{% endcall %}
  {% call style("TableText", "Table Text", 15) %}<w:spacing w:before="40" w:after="40"/>{% endcall %}
  {% call style("TableHeading", "Table Heading", 15, True) %}<w:keepNext/><w:spacing w:before="40" w:after="40"/>{% endcall %}
  <w:style w:type="character" w:styleId="Hyperlink">
    <w:name w:val="Hyperlink"/><w:rPr><w:color w:val="005A8D"/></w:rPr>
  </w:style>
  <w:style w:type="table" w:styleId="Journal">
    <w:name w:val="Journal"/>
    <w:tblPr>
      <w:tblBorders>
        <w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/>
        <w:insideH w:val="single" w:sz="2" w:color="CCCCCC"/>
      </w:tblBorders>
      <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
    </w:tblPr>
  </w:style>
</w:styles>
