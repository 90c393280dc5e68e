{% macro fill(colour) %}{{ deck.palette.fill(colour)|safe }}{% endmacro %}

{% set indent, side, edge = deck.emu(0.2, 0.08, 0.02)|map('int') %}

{% macro row(row, head) %}
<a:tr h="{{ deck.emu(row.height)[0]|int }}">
  {% for cell in row.cells %}
  {% set font = 'sz="%d" b="%d"'|safe % (deck.palette.hundredths(block.size), head) %}
  <a:tc{% if cell.span > 1 %} gridSpan="{{ cell.span }}"{% endif %}>
    <a:txBody><a:bodyPr/><a:p>
      <a:pPr algn="{{ cell.align }}"/>
      {% if cell.text %}
      <a:r><a:rPr {{ font }}>{{ fill(look.INK) }}</a:rPr><a:t>{{ cell.text }}</a:t></a:r>
      {% endif %}
      <a:endParaRPr {{ font }}/>
    </a:p></a:txBody>
    <a:tcPr marL="{{ indent if cell.align == 'l' and not cell.upright else side }}" marR="{{ side }}" marT="{{ edge }}" marB="{{ edge }}" anchor="{{ 'b' if head and not cell.upright else 'ctr' }}"{% if cell.upright %} vert="vert270"{% endif %}>
      {% for where in "LRT" %}<a:ln{{ where }} w="0"><a:noFill/></a:ln{{ where }}>{% endfor %}
      <a:lnB w="9525">{{ fill(look.MUTED if head else look.FAINT) }}</a:lnB>
      {{ fill(cell.paint) }}
    </a:tcPr>
  </a:tc>
  {% for _ in range(cell.span - 1) %}
  <a:tc hMerge="1"><a:txBody><a:bodyPr/><a:p><a:endParaRPr {{ font }}/></a:p></a:txBody><a:tcPr marT="0" marB="0"/></a:tc>
  {% endfor %}
  {% endfor %}
</a:tr>
{% endmacro %}
<a:tbl xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
  <a:tblPr firstRow="1"/>
  <a:tblGrid>{% for width in deck.emu(*block.widths) %}<a:gridCol w="{{ width|int }}"/>{% endfor %}</a:tblGrid>
  {% for head in block.heads %}{{ row(head, true) }}{% endfor %}
  {% for one in block.body %}{{ row(one, false) }}{% endfor %}
</a:tbl>
